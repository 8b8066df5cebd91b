"""A short queue in which later windows may still revise a window, before it joins a segment.

- The smoother changes its label, and dates that change back to where the evidence began.
- A run of digital silence outlasts any pause, so the microphone was dead from the run's start.
- The windows around it outvote its `unknown` flag, so that a flicker cuts no segment in two.
"""

from collections import deque
from dataclasses import dataclass
from itertools import islice

from earscape.tasks.smoothing import MAX_BACKDATE_WINDOWS
from earscape.tasks.timeline.results import Span
from earscape.tasks.timeline.segments import Exposure, SegmentMerger


@dataclass(slots=True)
class _Pending:
    """A recent window, and what it looks like in hindsight so far."""

    window: Span
    label: int
    exposure: Exposure
    dead: bool


class Hindsight:
    """Hands each window to a merger once nothing can revise it.

    Args:
        merger: Gets the windows.
        silence: The label of a dead microphone.
        pause_windows: The longest run of digital silence that is only a pause.
        voters: How many windows on each side vote on whether one is unknown.
    """

    def __init__(
        self, merger: SegmentMerger, silence: int, pause_windows: int, voters: int
    ) -> None:
        self._merger = merger
        self._silence = silence
        self._pause_windows = pause_windows
        self._voters = voters
        self._dead_until_s = 0.0
        self._heard_anything = False
        self._pending: deque[_Pending] = deque()
        self._settled: deque[Span] = deque(maxlen=voters)

    def backdate(self, label: int, windows: int) -> None:
        """Give the latest windows another label."""
        for earlier in islice(reversed(self._pending), windows):
            earlier.label = label

    def add(self, window: Span, label: int, exposure: Exposure, silent_run: int) -> None:
        """Take the next window, which ends a run of so many silent ones."""
        self._heard_anything |= not window.silent
        if silent_run > self._pause_windows:
            self._dead_until_s = window.end_s
        if silent_run == self._pause_windows + 1:  # so it was no pause after all
            for earlier in islice(reversed(self._pending), self._pause_windows):
                earlier.dead = True
        dead = window.start_s < self._dead_until_s
        self._pending.append(_Pending(window, label, exposure, dead))
        self._settle(keep=max(MAX_BACKDATE_WINDOWS, self._pause_windows))

    def finish(self) -> None:
        """Hand over the rest. The last window stands for all of its length."""
        if self._pending:
            last = self._pending[-1]
            power = 10 ** ((last.window.level_dba or 0) / 10)
            last.exposure = Exposure(power, last.window.end_s - last.window.start_s)
        self._settle(keep=0)

    def _settle(self, keep: int) -> None:
        while len(self._pending) > keep:
            oldest = self._pending.popleft()
            dead = oldest.dead or not self._heard_anything
            self._merger.add(
                oldest.window,
                self._silence if dead else oldest.label,
                oldest.exposure,
                dead=dead,
                unknown=not dead and self._is_unknown(oldest.window),
            )
            self._settled.append(oldest.window)

    def _is_unknown(self, window: Span) -> bool:
        """Take a vote among a window and its audible neighbours. A tie keeps things as they are."""
        later = (pending.window for pending in islice(self._pending, self._voters))
        voters = [span for span in (*self._settled, window, *later) if not span.silent]
        lead = 2 * sum(span.unknown for span in voters) - len(voters)
        return lead > 0 if lead else self._merger.in_unknown
