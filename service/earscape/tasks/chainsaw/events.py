"""The event rule: from windows' scores to the stretches in which a saw ran."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from earscape.models.manifest import EventRule
from earscape.models.scored import Scored
from earscape.tasks.chainsaw.results import SawEvent, SawWindow

# A saw idles or stops between cuts, and that is still one visit to make.
_MERGE_GAP_S = 5.0


class SawTracker:
    """Finds where the score is sustained over a few windows, or over all of a shorter clip.

    Args:
        rule: The model's own.
        threshold: In place of the rule's.
        on_event: Gets each event once it can grow no more.

    Attributes:
        sustained: The score of the latest windows.
        highest: The highest `sustained` so far.
        event: The event that may still grow.
    """

    def __init__(
        self, rule: EventRule, threshold: float | None, on_event: Callable[[SawEvent], None]
    ) -> None:
        self.threshold = threshold or rule.threshold
        self.sustained = 0.0
        self.highest = 0.0
        self.event: SawEvent | None = None
        self._rule = rule
        self._on_event = on_event
        self._recent: deque[SawWindow] = deque(maxlen=rule.windows)

    @property
    def ready(self) -> bool:
        """Whether there have been enough windows to apply the rule."""
        return len(self._recent) == self._recent.maxlen

    def push(self, window: SawWindow) -> None:
        """Take one more window."""
        self._recent.append(window)
        self._apply_rule(whole=self.ready)

    def finish(self) -> None:
        """Close the last event."""
        if not self.ready:
            self._apply_rule(whole=True)
        self._close()

    def _apply_rule(self, *, whole: bool) -> None:
        """Score the latest burst and, if `whole`, all the recent windows, and go by the higher."""
        recent = list(self._recent)
        candidates = [(_sustained(recent), recent)] if whole and recent else []
        if self._rule.burst_windows and len(recent) >= self._rule.burst_windows:
            burst = recent[-self._rule.burst_windows :]
            candidates.append((_sustained(burst) ** self._rule.burst_power, burst))
        if not candidates:
            return
        self.sustained = round(max(score for score, _ in candidates), 5)
        self.highest = max(self.highest, self.sustained)
        # An event reaches only as far as the windows that hear the saw themselves.
        passing = (windows for score, windows in candidates if round(score, 5) >= self.threshold)
        hearing = [w for w in next(passing, recent) if w.probability >= self.threshold]
        next_start_s = (hearing[0] if hearing else self._recent[-1]).start_s
        if self.event and next_start_s - self.event.end_s > _MERGE_GAP_S:
            self._close()
        if hearing and self.sustained >= self.threshold:
            self.event = self.event or SawEvent(next_start_s, 0, 0)
            self.event.end_s = max(self.event.end_s, hearing[-1].end_s)
            if self.sustained > self.event.probability:
                self.event.probability = self.sustained
                self.event.channel = max(hearing, key=lambda window: window.probability).channel

    def _close(self) -> None:
        if self.event:
            self._on_event(self.event)
        self.event = None


def _sustained(windows: Sequence[SawWindow]) -> float:
    """Return the mean score less half of its spread.

    A saw holds its score, while frogs and insects that resemble one flicker.
    """
    scores = [window.probability for window in windows]
    mean = sum(scores) / len(scores)
    spread = math.sqrt(sum((score - mean) ** 2 for score in scores) / len(scores))
    return max(0, mean - spread / 2)


def saw_windows(scored: Scored) -> Iterator[SawWindow]:
    """Yield each window's score, which is 0 in digital silence."""
    scores = scored.scores[:, 0].tolist()
    for index, (start_s, end_s, silent) in enumerate(scored.times()):
        probability = 0.0 if silent else round(scores[index], 5)
        channel = scored.channels[index] if scored.channels else None
        yield SawWindow(start_s, end_s, probability, silent, channel=channel)
