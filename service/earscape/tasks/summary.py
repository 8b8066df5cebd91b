"""How labelled time divides, and how often its label changes."""

from collections import defaultdict

from pydantic import BaseModel, Field, field_validator

from earscape.tasks.results import UNKNOWN


class Summary(BaseModel):
    """Totals over a recording. Each second counts under one label, as silent, or as unknown."""

    seconds_by_label: dict[str, float] = Field(description="Longest first.")
    silent_s: float = Field(description="The time for which the microphone was dead.")
    unknown_s: float = Field(default=0, description="The time that was none of the labels.")
    change_rate: float = Field(description="Changes of label for each step of `step_s`.")
    step_s: float
    changes_per_hour: float

    @field_validator("seconds_by_label")
    @classmethod
    def _longest_first(cls, seconds: dict[str, float]) -> dict[str, float]:
        # A protocol buffer's map loses its order.
        return dict(sorted(seconds.items(), key=lambda item: -item[1]))


class Levels(BaseModel):
    """A data log of A-weighted levels. Windows of digital silence are left out."""

    leq_dba: float | None = Field(default=None, description="The level of the mean power.")
    seconds_by_level: dict[str, float] = Field(
        default={}, description="By the lower edge of each band of 5 dB, lowest first."
    )


class Transition(BaseModel):
    """How often one label followed another."""

    from_label: str
    to_label: str
    count: int


class Tally:
    """Running totals of stretches of time, taken in order, after any `last_label`."""

    def __init__(self, last_label: str | None = None) -> None:
        self.changes = 0
        self.silent_s = 0.0
        self.unknown_s = 0.0
        self._seconds: dict[str, float] = defaultdict(float)
        self.last_label = last_label

    def add(self, label: str | None, seconds: float) -> None:
        """Count one stretch in. Silence and unknown sounds are no change of label.

        Args:
            label: As a `Stretch` has it.
            seconds: Its length.
        """
        if label is None:
            self.silent_s += seconds
        elif label == UNKNOWN:
            self.unknown_s += seconds
        elif seconds > 0:
            self._seconds[label] += seconds
            self.changes += self.last_label not in {None, label}
            self.last_label = label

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
            silent_s=round(self.silent_s, 3),
            unknown_s=round(self.unknown_s, 3),
            change_rate=round(change_rate, 6),
            step_s=step_s,
            changes_per_hour=round(change_rate * 3600 / step_s, 2),
        )
