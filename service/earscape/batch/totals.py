"""The figures that a run shows as it goes, and ends with."""

import time
from collections import defaultdict

from earscape.batch.outcomes import Outcome
from earscape.observability.energy import Usage

_LABELS_SHOWN = 5


class Totals:
    """Counts outcomes in, those of an earlier start included."""

    def __init__(self, files: int, *, finds_events: bool) -> None:
        self.done = 0
        self.skipped = 0
        self._files = files
        self._finds_events = finds_events
        self._events = 0
        self._files_with_any = 0
        self._audio_s = 0.0
        self._seconds: dict[str, float] = defaultdict(float)
        self._usage: Usage | None = None
        self.start_clock()

    def start_clock(self) -> None:
        """Measure the speed from now on."""
        self._started_s = time.monotonic()
        self._earlier_s = self._audio_s

    def add(self, outcome: Outcome) -> None:
        """Count one file."""
        if outcome.usage is None:
            self.skipped += 1
            return
        self.done += 1
        self._audio_s += outcome.duration_s
        self._usage = self._usage + outcome.usage if self._usage else outcome.usage
        self._events += len(outcome.started)
        self._files_with_any += bool(outcome.started)
        for stretch in outcome.heard:
            if stretch.label:
                self._seconds[stretch.label] += stretch.end_s - stretch.start_s

    @property
    def pace(self) -> str:
        """How far and how fast."""
        return f"{self.done + self.skipped:,} of {self._files:,} files, {self._speed}"

    def summary(self, assumed_utc: int) -> str:
        """Return a few lines for the end of a run, in which so many files' zone was assumed."""
        files = f"{self.done:,} of {self._files:,} files"
        elapsed = length_text(time.monotonic() - self._started_s)
        audio = length_text(self._audio_s)
        first = [f"Analysed {files}, {audio} of audio, in {elapsed} ({self._speed})."]
        if self.skipped:
            first.append(f"Skipped {self.skipped:,}.")
        if assumed_utc:
            first.append(zone_note(assumed_utc))
        lines = [" ".join(first)]
        if self._finds_events:
            lines.append(f"Events: {self._events:,}. Files with any: {self._files_with_any:,}.")
        elif commonest := sorted(self._seconds.items(), key=lambda item: -item[1])[:_LABELS_SHOWN]:
            heard = ", ".join(f"{label} {length_text(s)}" for label, s in commonest)
            lines.append(f"Heard most: {heard}.")
        if usage := self._usage:
            lines.append(
                f"Energy: {usage.energy_wh:.2g} Wh and {usage.co2_g:.2g} g of CO2, "
                f"{usage.energy_source} for {length_text(usage.cpu_s)} of processor time."
            )
        return "\n".join(lines)

    @property
    def _speed(self) -> str:
        elapsed_s = max(time.monotonic() - self._started_s, 1e-3)
        return f"{(self._audio_s - self._earlier_s) / elapsed_s:,.0f} times real time"


def zone_note(files: int) -> str:
    """Say for how many files UTC was assumed."""
    plural = "s" * (files != 1)
    return f"Assumed UTC for {files:,} file{plural} with no stated zone; see --recorder-timezone."


def length_text(seconds: float) -> str:
    """Return a length of time in the unit that suits it."""
    if seconds >= 5400:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 90 else f"{seconds:.2g} s"
