"""One labelled clip through the engine, whatever the task."""

import math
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
from earscape.errors import InvalidOptionError
from earscape.features.kinds import NamedFeatures
from earscape.models.manifest import EgocentricManifest
from earscape.models.scored import Scored
from earscape.tasks import TASKS
from earscape.tasks.egocentric import EgocentricOptions
from earscape.tasks.options import Options
from earscape.tasks.results import Result
from earscape_training.data.clip import RATE_HZ, ROOM_RESPONSE, Clip

_WHOLE = (-math.inf, math.inf)


@dataclass(frozen=True)
class ScoredClip:
    """What a clip is, and what the service made of it."""

    truth: int
    group: str
    answer: int
    scores: Floats  # (labels,)
    windows: Floats  # (windows, labels), without digital silence


class Scorer:
    """Scores clips with one model, and takes the service's own answer for each.

    Raises:
        InvalidOptionError: The model has no task of its own.
    """

    def __init__(self, engine: Engine, reference: str, gain_db: float = 0) -> None:
        self.model = engine.registry.find(reference)
        self.task = self.model.manifest.task
        self.labels = self.model.manifest.label_names
        if self.task not in TASKS:
            raise InvalidOptionError(
                f"{self.model.name} serves the egocentric task; evaluate that."
            )
        self._task = TASKS[self.task]
        self._engine = engine
        self._gain_db = gain_db
        self._means: dict[str, tuple[float, ...]] = {}
        # A study's table has many rows for one long file.
        self._run_file = lru_cache(maxsize=16)(self._run)

    @property
    def needs_means(self) -> bool:
        """Whether `learn_participants` must come first."""
        manifest = self.model.manifest
        return isinstance(manifest, EgocentricManifest) and manifest.subtracts_participant_mean

    def truth(self, clip: Clip) -> int | None:
        """Return which of the model's labels a clip has, if any."""
        if clip.label == ROOM_RESPONSE:
            return None
        return self._task.truth(self.labels, clip.label, clip.details.get("place", ""))

    def learn_participants(self, clips: Iterable[Clip]) -> None:
        """Take each participant's mean over their files, for a model that subtracts it."""
        files: dict[str, dict[str, Audio]] = defaultdict(dict)
        for clip in clips:
            files[clip.group][clip.name] = clip.audio
        options = EgocentricOptions(model=self.model.reference, gain_db=self._gain_db)
        self._means = {
            participant: self._engine.participant_mean(theirs.values(), options)
            for participant, theirs in files.items()
        }

    def score(self, clip: Clip, gain_db: float = 0) -> ScoredClip:
        """Score a clip that has one of the model's labels, with `gain_db` added to the scorer's."""
        audio = clip.audio
        span_s = clip.span_s or _WHOLE
        fields: dict[str, Any] = {
            "model": self.model.reference,
            "gain_db": float(np.clip(self._gain_db + gain_db, -60, 60)),
            "sample_rate": clip.rate_hz,
        }
        if self._means:
            fields["participant_mean"] = self._means.get(clip.group)
        # A file of features cannot be cut as audio is, so its segments are chosen afterwards.
        if clip.span_s and not isinstance(self.model.manifest.features, NamedFeatures):
            audio = clip.read()
            span_s = _WHOLE
            fields["sample_rate"] = RATE_HZ
        options = self._task.options(**fields)
        if clip.span_s and isinstance(audio, Path):
            result, runs = self._run_file(audio, options)
        else:
            result, runs = self._run(audio, options)
        answer, scores = result.clip_score(self.labels, span_s)
        windows = np.concatenate([_audible_within(scored, span_s) for scored in runs])
        return ScoredClip(self.truth(clip) or 0, clip.group, answer, np.array(scores), windows)

    def _run(self, audio: Audio, options: Options) -> tuple[Result, list[Scored]]:
        runs: list[Scored] = []
        return self._engine.run(self._task, audio, options, runs.append), runs


def _audible_within(scored: Scored, span_s: tuple[float, float]) -> Floats:
    middles_s = np.add(scored.starts_s, scored.ends_s) / 2
    return scored.scores[~scored.silent & (middles_s >= span_s[0]) & (middles_s < span_s[1])]
