"""The scenes of a recording over time."""

from earscape.models.manifest import SceneManifest
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.models.scored import PipelineConfig
from earscape.tasks.base import Task
from earscape.tasks.timeline.options import TimelineOptions
from earscape.tasks.timeline.recording import TimelineAnalyser
from earscape.tasks.timeline.results import Span, TimelineResult

__all__ = ["TIMELINE", "Span", "TimelineOptions", "TimelineResult"]


class TimelineTask(Task[SceneManifest, TimelineOptions, TimelineResult]):
    """Timelines for hearing research."""

    name = "timeline"
    summary = "Tell the scenes of a recording over time."
    model_task = "scene"
    manifest = SceneManifest
    options = TimelineOptions
    result = TimelineResult
    rpc = "GetTimeline"

    def analyser(self, manifest: SceneManifest, options: TimelineOptions) -> TimelineAnalyser:
        """Return the analyser of one recording."""
        return TimelineAnalyser(manifest, options)

    def pipeline(
        self, model: Model, options: TimelineOptions, registry: Registry
    ) -> PipelineConfig:
        """Calibrate the levels."""
        return PipelineConfig(model, level_offset_db=options.spl_offset_db or 0)


TIMELINE = TimelineTask()
