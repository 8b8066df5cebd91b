"""When a chainsaw ran."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from earscape.models.manifest import Manifest
from earscape.models.windows import Scored
from earscape.tasks.options import ChainsawOptions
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

    def predictions(self) -> list[str]:
        """Return one label for each event, or one for a quiet recording."""
        return ["chainsaw"] * len(self.events) or ["environment"]


class ChainsawTask:
    """Keeps every window and event of a recording."""

    def __init__(self, manifest: Manifest, options: ChainsawOptions) -> None:
        self._windows: list[SawWindow] = []
        self._events: list[SawEvent] = []
        self._tracker = SawTracker(manifest, options, on_event=self._events.append)

    def push(self, scored: Scored) -> None:
        """Take more windows."""
        for window in saw_windows(scored):
            self._tracker.push(window)
            self._windows.append(window)

    def finish(self, heard: Heard) -> ChainsawResult:
        """Return the result."""
        self._tracker.finish()
        ranked = sorted(self._events, key=lambda e: review_order(e.probability, e.start_s, e.end_s))
        for rank, event in enumerate(ranked, 1):
            event.rank = rank
        heard.add_clock_times([*self._windows, *self._events])
        return ChainsawResult(
            detected=bool(self._events),
            probability=self._tracker.highest,
            threshold=self._tracker.threshold,
            events=self._events,
            windows=self._windows,
            **heard.shared,
        )


class SawTracker:
    """Finds where the score is sustained over a few windows, or over all of a shorter clip."""

    def __init__(
        self, manifest: Manifest, options: ChainsawOptions, on_event: Callable[[SawEvent], None]
    ) -> None:
        self.threshold = options.threshold or manifest.events.threshold
        self.sustained = self.highest = 0.0
        self.event: SawEvent | None = None
        """The event that may still grow. `on_event` gets it once it cannot."""
        self._on_event = on_event
        self._recent: deque[SawWindow] = deque(maxlen=manifest.events.windows)

    @property
    def judging(self) -> bool:
        """Whether there have been enough windows to apply the rule."""
        return len(self._recent) == self._recent.maxlen

    def push(self, window: SawWindow) -> None:
        """Take one more window."""
        self._recent.append(window)
        if self.judging:
            self._judge()

    def finish(self) -> None:
        """Close the last event."""
        if not self.judging:
            self._judge()
        self._close()

    def _judge(self) -> None:
        scores = [window.probability for window in self._recent]
        mean = sum(scores) / len(scores)
        spread = math.sqrt(sum((score - mean) ** 2 for score in scores) / len(scores))
        # A saw holds its score, while frogs and insects that resemble one flicker.
        self.sustained = round(max(0, mean - spread / 2), 5)
        self.highest = max(self.highest, self.sustained)
        # An event reaches only as far as the windows that hear the saw themselves.
        hearing = [window for window in self._recent if window.probability >= self.threshold]
        next_start_s = (hearing[0] if hearing else self._recent[-1]).start_s
        if self.event and next_start_s - self.event.end_s > _MERGE_GAP_S:
            self._close()
        if hearing and self.sustained >= self.threshold:
            self.event = self.event or SawEvent(next_start_s, 0, 0)
            self.event.end_s = max(self.event.end_s, hearing[-1].end_s)
            self.event.probability = max(self.event.probability, self.sustained)

    def _close(self) -> None:
        if self.event:
            self._on_event(self.event)
        self.event = None


def saw_windows(scored: Scored) -> Iterator[SawWindow]:
    """Yield each window's score, which is 0 in digital silence."""
    for (start_s, end_s, silent), score in zip(
        scored.times(), scored.scores[:, 0].tolist(), strict=True
    ):
        yield SawWindow(start_s, end_s, 0.0 if silent else round(score, 5), silent)


def review_order(probability: float, start_s: float, end_s: float) -> tuple[float, float]:
    """Sort the surest events first, and among those that are about as sure, the longest."""
    return -round(probability, 2), start_s - end_s
