"""One labelled clip through the engine, whatever the task."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.source import Audio
from earscape.engine import Engine
from earscape.errors import EmptyAudioError, InvalidOptionError
from earscape.tasks.options import ChainsawOptions, EgocentricOptions, Options
from earscape_training.data.clip import ROOM_RESPONSE, Clip


@dataclass(frozen=True)
class ScoredClip:
    """What a clip is, and what the service made of it."""

    truth: int
    group: str
    answer: int
    scores: Floats  # (labels,)
    windows: Floats  # (windows, labels), without digital silence


class Scorer:
    """Scores clips with one model."""

    def __init__(self, engine: Engine, reference: str, gain_db: float = 0) -> None:
        self._engine, self._gain_db = engine, gain_db
        self.model = model = engine.registry.find(reference)
        self.task, self.labels = model.manifest.task, model.manifest.label_names
        if self.task == "foreground":
            raise InvalidOptionError(f"{model.name} serves the egocentric task; evaluate that.")
        self._reference = f"{model.name}:{model.version}"
        self._indices = {name.lower(): index for index, name in enumerate(self.labels)}
        self._means: dict[str, tuple[float, ...]] = {}
        # A study's table has many rows for one long file.
        self._places_in_file = lru_cache(maxsize=16)(engine.egocentric)

    def truth(self, clip: Clip) -> int | None:
        """Return which of the model's labels a clip has, if any."""
        if self.task == "chainsaw" and clip.label != ROOM_RESPONSE:
            return int(clip.label != self.labels[0].lower())
        place = clip.details.get("place", "").lower() if self.task == "egocentric" else ""
        return self._indices.get(clip.label.lower(), self._indices.get(place))

    def learn_participants(self, clips: Iterable[Clip]) -> None:
        """Take each participant's mean over their files, for a model that subtracts it."""
        files: dict[str, dict[str, Audio]] = defaultdict(dict)
        for clip in clips:
            files[clip.group][clip.name] = clip.audio
        options = EgocentricOptions(model=self._reference, gain_db=self._gain_db)
        self._means = {
            participant: self._engine.participant_mean(theirs.values(), options)
            for participant, theirs in files.items()
        }

    def score(self, clip: Clip, gain_db: float = 0) -> ScoredClip:
        """Score a clip that has one of the model's labels."""
        options: dict[str, Any] = {
            "model": self._reference,
            "gain_db": float(np.clip(self._gain_db + gain_db, -60, 60)),
            "sample_rate": clip.rate_hz,
        }
        if self.task == "scene":
            scene, windows = self._engine.scene_and_windows(clip.audio, Options(**options))
            answer, scores = self.labels.index(scene.label), np.array([*scene.scores.values()])
        elif self.task == "chainsaw":
            saws = self._engine.chainsaw(clip.audio, ChainsawOptions(**options))
            answer, scores = (
                int(not saws.detected),
                np.array([saws.probability, 1 - saws.probability]),
            )
            windows = np.array([(w.probability, 1 - w.probability) for w in saws.windows], "f4")
        else:
            mean = self._means.get(clip.group)
            windows = self._segments(clip, EgocentricOptions(**options, participant_mean=mean))
            scores = windows.mean(axis=0)
            answer = int(scores.argmax())
        return ScoredClip(self.truth(clip) or 0, clip.group, answer, scores, windows)

    def _segments(self, clip: Clip, options: EgocentricOptions) -> Floats:
        if isinstance(clip.audio, Path):
            result = self._places_in_file(clip.audio, options)
        else:
            result = self._engine.egocentric(clip.audio, options)
        start_s, end_s = clip.span_s or (-np.inf, np.inf)
        rows = [
            [*segment.scores.values()]
            for segment in result.segments
            if start_s <= (segment.start_s + segment.end_s) / 2 < end_s
        ]
        if not rows:
            raise EmptyAudioError("No segment lies between the row's start and end.")
        return np.array(rows, np.float32)
