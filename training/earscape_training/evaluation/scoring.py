"""One labelled clip through the engine, whatever the task."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats
from earscape.audio.source import Audio
from earscape.engine import Engine
from earscape.errors import InvalidOptionError
from earscape.features.kinds import NamedFeatures
from earscape.io.feature_files import holds_features
from earscape.models.manifest import EgocentricManifest
from earscape.models.model import Output
from earscape.models.scored import Scored
from earscape.tasks import TASKS
from earscape.tasks.egocentric import EgocentricOptions
from earscape.tasks.options import Options
from earscape.tasks.results import Result
from earscape_training.data.clip import RATE_HZ, ROOM_RESPONSE, Clip

_Span = tuple[float, float]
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
        """Score a clip that has one of the model's labels, with `gain_db` added to the scorer's.

        Raises:
            EarscapeError: The clip cannot be read.
        """
        result, runs, span_s = self._analyse(clip, gain_db)
        answer, scores = result.clip_score(self.labels, span_s)
        windows = np.concatenate([run.scores[_audible_within(run, span_s)] for run in runs])
        return ScoredClip(self.truth(clip) or 0, clip.group, answer, np.array(scores), windows)

    def outputs(self, clip: Clip) -> Output:
        """Return the model's outputs for each window of a clip that is not digital silence.

        Raises:
            EarscapeError: The clip cannot be read.
        """
        _, runs, span_s = self._analyse(clip, 0)
        kept = np.concatenate([_audible_within(run, span_s) for run in runs])
        embeddings = [run.embeddings for run in runs if run.embeddings is not None]
        return Output(
            scores=np.concatenate([run.scores for run in runs])[kept],
            unknown=np.concatenate([run.unknown for run in runs])[kept],
            embedding=np.concatenate(embeddings)[kept] if embeddings else None,
        )

    def _analyse(self, clip: Clip, gain_db: float) -> tuple[Result, list[Scored], _Span]:
        """Run the task, and return the span of its result that the clip's label is for."""
        audio = clip.audio
        fields: dict[str, Any] = {
            "model": self.model.reference,
            "gain_db": float(np.clip(self._gain_db + gain_db, -60, 60)),
            "sample_rate": clip.rate_hz,
        }
        if self._means:
            fields["participant_mean"] = self._means.get(clip.group)
        if clip.span_s and isinstance(audio, Path) and self._is_of_features(clip):
            # Such a file cannot be cut as audio is, so its segments are chosen afterwards.
            return *self._run_file(audio, self._task.options(**fields)), clip.span_s
        if clip.span_s and self._task.finds_events:  # which may be on any channel
            blocks = list(clip.raw_blocks())
            audio = np.concatenate([block.samples for block in blocks])
            fields["sample_rate"] = blocks[0].rate_hz
        elif clip.span_s:
            audio = clip.read()
            fields["sample_rate"] = RATE_HZ
        return *self._run(audio, self._task.options(**fields)), _WHOLE

    def _is_of_features(self, clip: Clip) -> bool:
        if isinstance(self.model.manifest.features, NamedFeatures) and isinstance(clip.audio, Path):
            with clip.audio.open("rb") as file:
                return holds_features(file)
        return False

    def _run(self, audio: Audio, options: Options) -> tuple[Result, list[Scored]]:
        runs: list[Scored] = []
        return self._engine.run(self._task, audio, options, runs.append), runs


def _audible_within(scored: Scored, span_s: _Span) -> NDArray[np.bool_]:
    middles_s = np.add(scored.starts_s, scored.ends_s) / 2
    return np.asarray(~scored.silent & (middles_s >= span_s[0]) & (middles_s < span_s[1]))
