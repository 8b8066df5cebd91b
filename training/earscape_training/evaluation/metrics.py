"""Accuracy, precision, recall and calibration, from scored clips."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sklearn.metrics import average_precision_score

from earscape.audio.arrays import Floats
from earscape.errors import InvalidTableError
from earscape_training.evaluation.scoring import ScoredClip

THRESHOLDS = np.arange(101) / 100
_CONFIDENCE_BINS = 10
_RESAMPLINGS = 1000


class ClassFigures(BaseModel):
    """One label against the rest."""

    count: int
    accuracy: float = Field(description="The share of them that got this label.")
    average_precision: float
    best_threshold: float = Field(description="Where precision times recall is highest.")
    precision_at_best: float
    recall_at_best: float
    precision: list[float] = Field(description="At thresholds from 0 to 1 in steps of 0.01.")
    recall: list[float]


class Figures(BaseModel):
    """Over clips or over windows. Means over labels leave out those that never occur."""

    count: int
    accuracy: float
    accuracy_interval: tuple[float, float] = Field(description="95%, by resampling groups.")
    map: float = Field(description="Mean average precision, as scikit-learn defines it.")
    paper_map: float = Field(description="Precision, averaged over thresholds and labels.")
    calibration_error: float = Field(description="Expected, over 10 bins of confidence.")
    classes: dict[str, ClassFigures]
    confusion_labels: list[str]
    confusion: list[list[int]] = Field(description="A row for each true label.")


def measure(clips: Sequence[ScoredClip], labels: Sequence[str], *, per_window: bool) -> Figures:
    """Compute the figures of a set of clips.

    Args:
        clips: Each with its true label and its scores.
        labels: The model's, in its order.
        per_window: Whether to count each window, and not each clip's answer.

    Raises:
        InvalidTableError: There is nothing to count.
    """
    counts = [len(clip.windows) if per_window else 1 for clip in clips]
    if not sum(counts):
        raise InvalidTableError("There is nothing to measure: every clip is digital silence.")
    truths = np.repeat([clip.truth for clip in clips], counts)
    groups = np.repeat(np.unique([clip.group for clip in clips], return_inverse=True)[1], counts)
    scores = np.concatenate([clip.windows if per_window else clip.scores[None] for clip in clips])
    answers = scores.argmax(axis=1) if per_window else np.array([clip.answer for clip in clips])
    right = answers == truths
    classes = {
        labels[index]: _of_class(truths == index, scores[:, index], right)
        for index in np.unique(truths)
    }
    seen = np.union1d(truths, answers)
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, (truths, answers), 1)
    return Figures(
        count=len(truths),
        accuracy=_rounded(right.mean()),
        accuracy_interval=_interval(right, groups),
        map=_rounded(np.mean([c.average_precision for c in classes.values()])),
        paper_map=_rounded(np.mean([c.precision for c in classes.values()])),
        calibration_error=_calibration_error(scores[range(len(answers)), answers], right),
        classes=classes,
        confusion_labels=[labels[index] for index in seen],
        confusion=confusion[np.ix_(seen, seen)].tolist(),
    )


def _of_class(present: NDArray[np.bool_], scores: Floats, right: NDArray[np.bool_]) -> ClassFigures:
    def reaching(values: Floats) -> NDArray[np.intp]:
        return len(values) - np.searchsorted(np.sort(values), THRESHOLDS)

    found = reaching(scores[present])
    # Where nothing reaches a threshold, the precision counts as 0.
    precision = found / reaching(scores).clip(min=1)
    recall = found / present.sum()
    # Of equally good thresholds, the middle one leaves most room on both sides.
    ties = np.flatnonzero(precision * recall == (precision * recall).max())
    best = ties[len(ties) // 2]
    return ClassFigures(
        count=int(present.sum()),
        accuracy=_rounded(right[present].mean()),
        average_precision=_rounded(average_precision_score(present, scores)),
        best_threshold=THRESHOLDS[best],
        precision_at_best=_rounded(precision[best]),
        recall_at_best=_rounded(recall[best]),
        precision=precision.round(4).tolist(),
        recall=recall.round(4).tolist(),
    )


def _interval(right: NDArray[np.bool_], groups: NDArray[np.intp]) -> tuple[float, float]:
    """Clips of one recording are right or wrong together, so whole groups are resampled."""
    sizes = np.bincount(groups)
    hits = np.bincount(groups, right)[sizes > 0]
    sizes = sizes[sizes > 0]
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(_RESAMPLINGS))
    low, high = np.quantile([hits[d].sum() / sizes[d].sum() for d in draws], (0.025, 0.975))
    return _rounded(low), _rounded(high)


def _calibration_error(confidence: Floats, right: NDArray[np.bool_]) -> float:
    bins = (confidence * _CONFIDENCE_BINS).astype(int).clip(0, _CONFIDENCE_BINS - 1)
    return _rounded(abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _rounded(value: float | np.floating) -> float:
    return round(float(value), 4)
