"""How labelled time divides, and how often its label changes."""

from collections import defaultdict
from typing import Protocol

from pydantic import BaseModel, Field


class Labelled(Protocol):
    """A stretch of time with a label."""

    start_s: float
    end_s: float
    label: str
    silent: bool


class Summary(BaseModel):
    """Totals over a recording. A dead microphone's time counts in `silent_s` alone."""

    seconds_by_label: dict[str, float] = Field(description="Longest first.")
    silent_s: float
    change_rate: float = Field(description="Changes of label for each step of `step_s`.")
    step_s: float
    changes_per_hour: float


class Tally:
    """Running totals of stretches of time, taken in order."""

    def __init__(self) -> None:
        self._seconds: dict[str, float] = defaultdict(float)
        self._silent_s = 0.0
        self.changes = 0
        self._last: str | None = None

    def add(self, label: str, seconds: float, *, silent: bool = False) -> None:
        """Count one stretch in."""
        if silent:
            self._silent_s += seconds
        elif seconds > 0:
            self._seconds[label] += seconds
            self.changes += self._last not in {None, label}
            self._last = label

    @property
    def seconds_by_label(self) -> dict[str, float]:
        """The time heard under each label, longest first."""
        ordered = sorted(self._seconds.items(), key=lambda item: -item[1])
        return {label: round(seconds, 3) for label, seconds in ordered}

    def summary(self, step_s: float, change_rate: float | None = None) -> Summary:
        """Return the totals. Unless a rate is given, each change between stretches counts."""
        if change_rate is None:
            change_rate = self.changes * step_s / (sum(self._seconds.values()) or 1)
        return Summary(
            seconds_by_label=self.seconds_by_label,
            silent_s=round(self._silent_s, 3),
            change_rate=round(change_rate, 6),
            step_s=step_s,
            changes_per_hour=round(change_rate * 3600 / step_s, 2),
        )
