"""When a chainsaw ran."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from earscape.models.manifest import Manifest
from earscape.models.windows import Scored
from earscape.options import ChainsawOptions
from earscape.tasks.results import ClockTime, Heard, Result

# A saw idles or stops between cuts, and that is still one visit to make.
_MERGE_GAP_S = 5.0


@dataclass(slots=True)
class SawWindow:
    """One window's own score."""

    start_s: float
    end_s: float
    probability: float
    silent: Annotated[bool, Field(description="Digital silence: nothing was heard.")]
    start_time: ClockTime = None
    end_time: ClockTime = None


@dataclass(slots=True)
class SawEvent:
    """A stretch in which a saw ran."""

    start_s: float
    end_s: float
    probability: Annotated[float, Field(description="The highest sustained score in it.")]
    rank: Annotated[int, Field(description="1 is the event to review first.")] = 0
    start_time: ClockTime = None
    end_time: ClockTime = None


class ChainsawResult(Result):
    """The chainsaws in a recording."""

    detected: bool = Field(description="Whether there is an event.")
    probability: float = Field(description="The highest sustained score in the recording.")
    threshold: float
    events: list[SawEvent] = Field(description="In order of time.")
    windows: list[SawWindow]


class ChainsawTask:
    """Finds where the score is sustained: its mean over a few windows, or over all of a clip."""

    def __init__(self, manifest: Manifest, options: ChainsawOptions) -> None:
        self._hop_s, self._window_s = manifest.hop_s, manifest.window_s
        self._span = manifest.events.windows
        self._threshold = options.threshold or manifest.events.threshold
        self._windows: list[SawWindow] = []

    def push(self, windows: Scored) -> None:
        """Take more windows."""
        for score, silent in zip(
            windows.scores[:, 0].tolist(), windows.silent.tolist(), strict=True
        ):
            start_s = round(len(self._windows) * self._hop_s, 3)
            end_s = round(start_s + self._window_s, 3)
            self._windows.append(
                SawWindow(start_s, end_s, 0.0 if silent else round(score, 5), silent)
            )

    def finish(self, heard: Heard) -> ChainsawResult:
        """Return the result."""
        self._windows[-1].end_s = heard.shared["duration_s"]
        scores = np.array([window.probability for window in self._windows])
        spans = sliding_window_view(scores, min(self._span, len(scores)))
        sustained = spans.mean(axis=1).round(5)
        events: list[SawEvent] = []
        for first in np.flatnonzero(sustained >= self._threshold).tolist():
            # The event reaches only as far as the windows that hear the saw themselves.
            hearing = first + np.flatnonzero(
                spans[first] >= min(self._threshold, spans[first].max())
            )
            start_s, end_s = self._windows[hearing[0]].start_s, self._windows[hearing[-1]].end_s
            if not events or start_s - events[-1].end_s > _MERGE_GAP_S:
                events.append(SawEvent(start_s, end_s, 0.0))
            events[-1].end_s = max(events[-1].end_s, end_s)
            events[-1].probability = max(events[-1].probability, float(sustained[first]))
        ranked = sorted(events, key=lambda e: review_order(e.probability, e.start_s, e.end_s))
        for rank, event in enumerate(ranked, 1):
            event.rank = rank
        heard.add_clock_times([*self._windows, *events])
        return ChainsawResult(
            detected=bool(events),
            probability=float(sustained.max()),
            threshold=self._threshold,
            events=events,
            windows=self._windows,
            **heard.shared,
        )


def review_order(probability: float, start_s: float, end_s: float) -> tuple[float, float]:
    """Sort the surest events first, and among those that are about as sure, the longest."""
    return -round(probability, 2), start_s - end_s
