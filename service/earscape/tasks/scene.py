"""One scene for a whole clip."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from earscape.audio.arrays import Floats
from earscape.models.manifest import Manifest
from earscape.models.windows import Scored
from earscape.tasks.results import Heard, Result, Unknown

_WINDOW_COUNTS = (1, 20)  # that a manifest's `clip_powers` are for


class SceneResult(Result):
    """The scene of a clip."""

    label: str
    confidence: float = Field(description="The label's score.")
    environment: str = Field(description="The surroundings, whether or not anyone is talking.")
    speech_probability: float = Field(description="That people are talking, a crowd included.")
    program: str | None = Field(description="The hearing program to suggest.")
    level_dbfs: float = Field(description="RMS level, with `gain_db` applied.")
    scores: dict[str, float] = Field(description="For each label, from its mean over the windows.")
    unknown: Unknown = False
    unknown_probability: float = Field(default=0, description="0 from a model that cannot tell.")

    def predictions(self) -> list[str]:
        """Return the label, if anything was heard."""
        return [] if self.silent else [self.label]


class SceneTask:
    """Averages the scores of the windows in which there was something to hear."""

    def __init__(
        self, manifest: Manifest, on_scores: Callable[[Floats], None] = lambda _: None
    ) -> None:
        self._manifest, self._on_scores = manifest, on_scores
        self._total = np.zeros(len(manifest.labels))
        self._unknown, self._count = 0.0, 0

    def push(self, windows: Scored) -> None:
        """Count more windows in."""
        heard = windows.scores[~windows.silent]
        self._on_scores(heard)
        self._total += heard.sum(axis=0)
        self._unknown += float(windows.unknown[~windows.silent].sum())
        self._count += len(heard)

    def finish(self, heard: Heard) -> SceneResult:
        """Return the result."""
        labels = self._manifest.labels
        if self._count:
            scores = self._scores()
            best = int(scores.argmax())
            speech = min(1.0, float(scores @ [label.speech for label in labels]))
        else:  # A dead microphone is no evidence for any scene.
            scores = np.full(len(labels), 1 / len(labels))
            best, speech = self._manifest.silence_index, 0.0
        rounded = scores.round(5).tolist()
        unknown = round(self._unknown / (self._count or 1), 5)
        return SceneResult(
            label=labels[best].name,
            confidence=rounded[best],
            environment=labels[best].environment or labels[best].name,
            speech_probability=round(speech, 5),
            program=labels[best].program,
            level_dbfs=round(heard.level_dbfs, 1),
            scores=dict(zip(self._manifest.label_names, rounded, strict=True)),
            unknown=unknown >= self._manifest.unknown_threshold,
            unknown_probability=unknown,
            **heard.shared,
        )

    def _scores(self) -> NDArray[np.float64]:
        """Calibrate the means: a longer clip is right more often, but its means are no higher."""
        means = (self._total / self._count).clip(min=0)
        raised = means ** np.interp(self._count, _WINDOW_COUNTS, self._manifest.clip_powers)
        # Their sum stays, since the scores of a model such as YAMNet need not add up to 1.
        return np.asarray(raised * (means.sum() / (raised.sum() or 1)))
