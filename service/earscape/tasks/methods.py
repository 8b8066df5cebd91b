"""A typed method for each built-in task, shared by the engine and the client."""

from abc import ABC, abstractmethod
from typing import Any

from earscape.audio.source import Audio
from earscape.tasks.base import O, R, Task
from earscape.tasks.chainsaw import CHAINSAW, ChainsawOptions, ChainsawResult
from earscape.tasks.egocentric import EGOCENTRIC, EgocentricOptions, EgocentricResult
from earscape.tasks.options import Options
from earscape.tasks.scene import SCENE, SceneResult
from earscape.tasks.timeline import TIMELINE, TimelineOptions, TimelineResult


class TaskMethods(ABC):
    """Shorthands for `run`, whose arguments and errors they share."""

    @abstractmethod
    def run(self, task: Task[Any, O, R], audio: Audio, options: O) -> R:
        """Run any task on one recording."""

    def scene(self, audio: Audio, options: Options = Options()) -> SceneResult:
        """Tell the scene of a clip."""
        return self.run(SCENE, audio, options)

    def timeline(
        self, audio: Audio, options: TimelineOptions = TimelineOptions()
    ) -> TimelineResult:
        """Tell the scenes of a recording over time."""
        return self.run(TIMELINE, audio, options)

    def chainsaw(
        self, audio: Audio, options: ChainsawOptions = ChainsawOptions()
    ) -> ChainsawResult:
        """Tell when a chainsaw ran."""
        return self.run(CHAINSAW, audio, options)

    def egocentric(
        self, source: Audio, options: EgocentricOptions = EgocentricOptions()
    ) -> EgocentricResult:
        """Tell where a wearer was, from audio or from features."""
        return self.run(EGOCENTRIC, source, options)
