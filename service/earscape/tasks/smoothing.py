"""From each window's scores to a label. Every method looks only backwards."""

from enum import StrEnum
from typing import NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earscape.audio.arrays import Floats
from earscape.models.manifest import ClassifierManifest, Steadiness

# No single window can count for more than a ratio of about 50 to 1.
_SCORE_FLOOR = 0.02
_SETTLING_WINDOWS = 12
MAX_BACKDATE_WINDOWS = 16


class Aggregation(StrEnum):
    """How a timeline's label follows from the scores of recent windows."""

    STEADY = "steady"
    MOVING_AVERAGE = "moving_average"
    EXPONENTIAL = "exponential"
    SUM_SOFTMAX = "sum_softmax"
    NONE = "none"


class Smoothed(NamedTuple):
    """A window's label, and how many windows before it turn out to have had that label too."""

    label: int
    confidence: float
    backdate_windows: int = 0


class Smoother(Protocol):
    """Decides window by window, the same however the windows are batched."""

    def push(self, scores: Floats) -> list[Smoothed]:
        """Take (windows, labels) and return a label for each window."""


def smoother(
    manifest: ClassifierManifest,
    aggregation: Aggregation,
    context_windows: int,
    last_label: int | None = None,
) -> Smoother:
    """Return the smoother of an aggregation. A resumed stream brings its last label."""
    if aggregation == Aggregation.STEADY:
        return CusumSmoother(len(manifest.labels), manifest.steadiness, last_label)
    return averager(len(manifest.labels), aggregation, context_windows)


def averager(labels: int, aggregation: Aggregation, length: int) -> "WeightedSmoother":
    """Return the smoother of any aggregation but the steady one."""
    weights = {
        Aggregation.MOVING_AVERAGE: np.ones(length),
        Aggregation.EXPONENTIAL: np.exp(np.arange(1 - length, 1)),
        Aggregation.SUM_SOFTMAX: np.ones(length),
        Aggregation.NONE: np.ones(1),
    }[aggregation]
    return WeightedSmoother(labels, weights, softmax=aggregation == Aggregation.SUM_SOFTMAX)


class WeightedSmoother:
    """OpenYAMNet's aggregations: a weighted sum of recent scores, then a mean or a softmax."""

    def __init__(self, labels: int, weights: NDArray[np.float64], *, softmax: bool = False) -> None:
        self._weights = weights  # oldest first
        self._softmax = softmax
        # The extra column is 1 for each real window, so it sums to the weight actually used.
        self._recent = np.zeros((len(weights) - 1, labels + 1))

    def push(self, scores: Floats) -> list[Smoothed]:
        """Take (windows, labels) and return a label for each window."""
        scores = self.aggregate(scores)
        return list(map(Smoothed, scores.argmax(axis=1).tolist(), scores.max(axis=1).tolist()))

    def aggregate(self, scores: Floats) -> Floats:
        """Return each window's scores together with those before it."""
        if not len(scores):
            return scores
        known = np.concatenate([self._recent, np.column_stack([scores, np.ones(len(scores))])])
        self._recent = known[len(scores) :]
        totals = sliding_window_view(known, len(self._weights), axis=0) @ self._weights
        sums = totals[:, :-1]
        weight = totals[:, -1:]
        if self._softmax:
            sums = np.exp(sums - sums.max(axis=1, keepdims=True))
            weight = sums.sum(axis=1, keepdims=True)
        return np.asarray(sums / weight, np.float32)


class CusumSmoother:
    """Keeps its label until another has built up a lead (Page's cumulative sum test).

    Each rival's lead is the sum of its log-score ratios over the present label, less a margin a
    window, and never below 0. So a clear change is followed within a few windows, while two scenes
    that score alike never take turns, as they do under any average. The last window at which the
    winner's lead was 0 is the best estimate of where the change began.
    """

    def __init__(self, labels: int, settings: Steadiness, last_label: int | None = None) -> None:
        self._settings = settings
        self._leads = np.zeros(labels)
        self._seen = 0 if last_label is None else _SETTLING_WINDOWS
        self._leading_since = np.full(labels, self._seen)
        self._recent = np.zeros(labels)
        self._label = last_label or 0

    def push(self, scores: Floats) -> list[Smoothed]:
        """Take (windows, labels) and return a label for each window."""
        return list(map(self._step, scores, np.log(scores + _SCORE_FLOOR)))

    def _step(self, scores: Floats, evidence: Floats) -> Smoothed:
        self._seen += 1
        self._recent = self._recent / 2 + scores
        self._leads += evidence - (evidence[self._label] + self._settings.margin)
        behind = self._leads <= 0
        self._leads[behind] = 0
        self._leading_since[behind] = self._seen
        # The rival is the best of late: the longest lead may be a blend of the old and new scenes.
        rival = int(self._recent.argmax())
        # The first label rests on one second of sound, so at first it takes less to displace it.
        needed = self._settings.evidence * min(1, (self._seen - 1) / _SETTLING_WINDOWS)
        backdate_windows = 0
        if self._leads[rival] > needed or self._seen == 1:
            since = int(self._leading_since[rival]) if self._seen > _SETTLING_WINDOWS else 0
            backdate_windows = min(self._seen - since - 1, MAX_BACKDATE_WINDOWS)
            self._label = rival
            self._leads[:] = 0
            self._leading_since[:] = self._seen
        return Smoothed(self._label, float(scores[self._label]), backdate_windows)
