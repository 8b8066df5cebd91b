"""The figures that a run shows as it goes, and ends with."""

import time
from collections import Counter
from collections.abc import Iterable

from earscape.batch.work import Outcome
from earscape.io.safe_text import printable
from earscape.observability.energy import Usage

_LABELS_SHOWN = 5


class Totals:
    """Counts outcomes in, those of an earlier start included."""

    def __init__(self, files: int, earlier: Iterable[Outcome]) -> None:
        self._files, self._started_s = files, time.monotonic()
        self.done = self.skipped = self._stretches = self._files_with_any = 0
        self._audio_s = 0.0
        self._seconds: Counter[str] = Counter()
        self._usage: Usage | None = None
        for outcome in earlier:
            self.add(outcome)
        self._earlier_s = self._audio_s

    def add(self, outcome: Outcome) -> None:
        """Count one file."""
        if outcome.usage is None:
            self.skipped += 1
            return
        self.done += 1
        self._audio_s += outcome.duration_s
        self._usage = self._usage + outcome.usage if self._usage else outcome.usage
        heard = [(s.label, s.end_s - s.start_s) for s in outcome.stretches if s.label]
        self._stretches += len(heard)
        self._files_with_any += bool(heard)
        for label, seconds in heard:
            self._seconds[label] += seconds  # type: ignore[assignment]

    @property
    def pace(self) -> str:
        """How far and how fast."""
        return f"{self.done + self.skipped:,} of {self._files:,} files, {self._speed}"

    def summary(self, task: str) -> str:
        """Return a few lines for the end of a run."""
        lines = [
            f"Analysed {self.done:,} of {self._files:,} files, {_length(self._audio_s)} of audio, "
            f"in {_length(time.monotonic() - self._started_s)} ({self._speed})."
            + f" Skipped {self.skipped:,}."
            * bool(self.skipped)
        ]
        if task == "chainsaw":
            lines.append(f"Events: {self._stretches:,}. Files with any: {self._files_with_any:,}.")
        elif commonest := self._seconds.most_common(_LABELS_SHOWN):
            heard = ", ".join(f"{printable(label)} {_length(s)}" for label, s in commonest)
            lines.append(f"Heard most: {heard}.")
        if usage := self._usage:
            lines.append(
                f"Energy: {usage.energy_wh:.2g} Wh and {usage.co2_g:.2g} g of CO2, "
                f"{usage.energy_source} for {_length(usage.cpu_s)} of processor time."
            )
        return "\n".join(lines)

    @property
    def _speed(self) -> str:
        times = (self._audio_s - self._earlier_s) / (time.monotonic() - self._started_s)
        return f"{times:,.0f} times real time"


def _length(seconds: float) -> str:
    if seconds >= 5400:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 90 else f"{seconds:.2g} s"
