"""From each window's scores to a label. Every method looks only backwards."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earscape.audio.arrays import Floats
from earscape.models.manifest import Manifest, Steadiness
from earscape.tasks.enums import Aggregation
from earscape.tasks.options import TimelineOptions

# No single window can count for more than a ratio of about 50 to 1.
_SCORE_FLOOR = 0.02
_SETTLING_WINDOWS = 12
MAX_BACKDATE_WINDOWS = 16


class Decision(NamedTuple):
    """A window's label, and how many windows before it turn out to have had that label too."""

    label: int
    confidence: float
    backdate_windows: int = 0


class Smoother(Protocol):
    """Decides window by window, the same however the windows are batched."""

    def push(self, scores: Floats) -> list[Decision]:
        """Take (windows, labels) and return a decision for each window."""


def smoother(
    manifest: Manifest, options: TimelineOptions, last_label: int | None = None
) -> Smoother:
    """Return the smoother that the options name. A resumed stream brings its last label."""
    if options.aggregation == Aggregation.STEADY:
        return CusumSmoother(len(manifest.labels), manifest.steadiness, last_label)
    return averager(len(manifest.labels), options.aggregation, options.context_windows)


def averager(labels: int, aggregation: Aggregation, length: int) -> "Weighted":
    """Return any aggregation but the steady one."""
    if aggregation == Aggregation.EXPONENTIAL:
        return Weighted(labels, np.exp(np.arange(1 - length, 1)))
    weights = np.ones(1 if aggregation == Aggregation.NONE else length)
    return Weighted(labels, weights, softmax=aggregation == Aggregation.SUM_SOFTMAX)


class Weighted:
    """The paper's aggregations: a weighted sum of recent scores, then a mean or a softmax."""

    def __init__(self, labels: int, weights: np.ndarray, *, softmax: bool = False) -> None:
        self._weights = weights  # oldest first
        self._softmax = softmax
        # The extra column is 1 for each real window, so it sums to the weight actually used.
        self._recent = np.zeros((len(weights) - 1, labels + 1))

    def push(self, scores: Floats) -> list[Decision]:
        """Take (windows, labels) and return a decision for each window."""
        scores = self.aggregate(scores)
        return list(map(Decision, scores.argmax(axis=1).tolist(), scores.max(axis=1).tolist()))

    def aggregate(self, scores: Floats) -> Floats:
        """Return each window's scores together with those before it."""
        if not len(scores):
            return scores
        known = np.concatenate([self._recent, np.column_stack([scores, np.ones(len(scores))])])
        self._recent = known[len(scores) :]
        totals = sliding_window_view(known, len(self._weights), axis=0) @ self._weights
        sums, weight = totals[:, :-1], totals[:, -1:]
        if self._softmax:
            sums = np.exp(sums - sums.max(axis=1, keepdims=True))
            weight = sums.sum(axis=1, keepdims=True)
        return np.asarray(sums / weight, np.float32)


class CusumSmoother:
    """Keeps its label until another has built up a lead (Page's cumulative sum test).

    A clear change is followed within a few windows, while two scenes that score alike never take
    turns, as they do under any average.
    """

    def __init__(self, labels: int, settings: Steadiness, last_label: int | None = None) -> None:
        self._settings = settings
        self._leads = np.zeros(labels)  # in log-likelihood, over the present label
        self._seen = 0 if last_label is None else _SETTLING_WINDOWS
        self._leading_since = np.full(labels, self._seen)
        self._recent = np.zeros(labels)
        self._label = last_label or 0

    def push(self, scores: Floats) -> list[Decision]:
        """Take (windows, labels) and return a decision for each window."""
        return list(map(self._step, scores, np.log(scores + _SCORE_FLOOR)))

    def _step(self, scores: Floats, evidence: Floats) -> Decision:
        self._seen += 1
        self._recent = self._recent / 2 + scores
        self._leads += evidence - (evidence[self._label] + self._settings.margin)
        behind = self._leads <= 0
        self._leads[behind], self._leading_since[behind] = 0, self._seen
        # The rival is the best of late: the longest lead may be a blend of the old and new scenes.
        rival = int(self._recent.argmax())
        # The first label rests on one second of sound, so at first it takes less to displace it.
        needed = self._settings.evidence * min(1, (self._seen - 1) / _SETTLING_WINDOWS)
        backdate_windows = 0
        if self._leads[rival] > needed or self._seen == 1:
            since = int(self._leading_since[rival]) if self._seen > _SETTLING_WINDOWS else 0
            backdate_windows = min(self._seen - since - 1, MAX_BACKDATE_WINDOWS)
            self._label, self._leads[:], self._leading_since[:] = rival, 0, self._seen
        return Decision(self._label, float(scores[self._label]), backdate_windows)
