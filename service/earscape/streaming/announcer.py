"""From a stream's windows and decisions to the messages that tell of them."""

from collections.abc import Iterator

from earscape.streaming.config import ListenConfig
from earscape.streaming.messages import Change, Heartbeat, Message
from earscape.tasks.base import LONGEST_PAUSE_S, Decision, Window
from earscape.tasks.clock import add_clock_times
from earscape.tasks.results import UNKNOWN


class Announcer:
    """Knows what the client has been told, and when it is due a heartbeat."""

    def __init__(self, config: ListenConfig) -> None:
        self._config = config
        self._label = config.last_label
        self._program = config.last_program
        self._told_dead = False
        self._last: Window | None = None
        self._heard_anything = False
        self._silent_since_s: float | None = None
        self._next_heartbeat_s = config.offset_s + config.heartbeat_s

    def window(self, window: Window, decision: Decision | None) -> Iterator[Message]:
        """Yield the messages for one window, and for the decision that holds after it."""
        config = self._config
        add_clock_times(config.start_time, [window])
        self._last = window
        if not window.silent:
            self._heard_anything = True
            self._silent_since_s = None
        elif self._silent_since_s is None:
            self._silent_since_s = window.start_s
        if not config.changes_only:
            yield window
        yield from self.change(decision)
        if config.changes_only and window.end_s >= self._next_heartbeat_s:
            self._next_heartbeat_s = window.end_s + config.heartbeat_s
            yield Heartbeat(
                window.start_s, self._label, self._program, self._dead(window), _unknown(window)
            )

    def change(self, decision: Decision | None) -> Iterator[Change]:
        """Yield a change if the decision is news."""
        told = (self._label, self._program, self._told_dead)
        if decision and self._last and (decision.label, decision.program, decision.silent) != told:
            change = Change(
                start_s=decision.start_s,
                end_s=self._last.end_s,
                label=decision.label,
                previous_label=self._label,
                confidence=decision.confidence,
                program=decision.program,
                silent=self._dead(self._last),
                channel=decision.channel,
                unknown=_unknown(self._last),
            )
            add_clock_times(self._config.start_time, [change])
            self._label = decision.label
            self._program = decision.program
            self._told_dead = decision.silent
            self._next_heartbeat_s = change.end_s + self._config.heartbeat_s
            yield change

    def _dead(self, window: Window) -> bool:
        """Tell whether digital silence has outlasted any pause, or is all that there has been."""
        if self._silent_since_s is None:
            return False
        return not self._heard_anything or window.end_s - self._silent_since_s > LONGEST_PAUSE_S


def _unknown(window: Window) -> bool:
    return window.headline()[0] == UNKNOWN
