"""Each source's totals by hour, from which those by day and by source are added up."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timezone

from earscape.batch.jobs import Job
from earscape.batch.outcomes import Outcome, moved
from earscape.batch.zones import unix_s
from earscape.tasks.clock import clock_time
from earscape.tasks.egocentric.steps import StepCounter
from earscape.tasks.results import UNKNOWN, Stretch


@dataclass(slots=True)
class Period:
    """Totals over some of one source's time.

    Attributes:
        recorded_s: The time that was analysed, whatever was heard in it.
        seconds: The time under each label, under `UNKNOWN`, and under None for silence.
        talk_s: The time of the segments in which the wearer spoke.
        events: Those that started.
        steps: Those that had a label, for a task that counts its changes in steps.
        transitions: How often each label followed each other one.
    """

    recorded_s: float = 0
    seconds: dict[str | None, float] = field(default_factory=lambda: defaultdict(float))
    talk_s: float = 0
    events: int = 0
    steps: int = 0
    transitions: Counter[tuple[str, str]] = field(default_factory=Counter)

    @classmethod
    def total(cls, periods: Sequence["Period"]) -> "Period":
        """Return the sum of periods."""
        total = cls()
        for period in periods:
            total.recorded_s += period.recorded_s
            total.talk_s += period.talk_s
            total.events += period.events
            total.steps += period.steps
            total.transitions += period.transitions
            for label, seconds in period.seconds.items():
                total.seconds[label] += seconds
        return total

    @property
    def labelled(self) -> dict[str, float]:
        """The time under each of the model's labels that has any."""
        return {label: s for label, s in self.seconds.items() if label and label != UNKNOWN}


class SourceHours:
    """One source's totals by hour. Its files must come in order of time.

    Changes go on across files and gaps, as one sequence for each participant. A file with no time
    has no place in that sequence, and so is a sequence of its own, in the hour None.

    Args:
        job: One of its files.
        step_s: The step that changes are counted in. None counts each change.
        finds_events: Whether the task finds events, rather than labelling all of the time.
    """

    def __init__(self, job: Job, step_s: float | None, *, finds_events: bool) -> None:
        self.source = job.source
        self.recorder = job.recorder
        self.hours: dict[datetime | None, Period] = defaultdict(Period)
        self.talk_is_known = False
        self._step_s = step_s
        self._finds_events = finds_events
        self._dated = _Sequence(step_s)

    def add(self, job: Job, outcome: Outcome) -> None:
        """Count a file in."""
        self.recorder = self.recorder or job.recorder
        end_s = max([outcome.duration_s, *(stretch.end_s for stretch in outcome.heard)])
        hours = list(self._hours_in(start_of(job, outcome), end_s))
        for stretch in outcome.heard:
            for period, seconds in _shares(hours, stretch.start_s, stretch.end_s):
                period.seconds[stretch.label] += seconds
                period.recorded_s += 0 if self._finds_events else seconds
        if self._finds_events:
            for period, seconds in _shares(hours, 0, outcome.duration_s):
                period.recorded_s += seconds
        sequence = _Sequence(self._step_s) if outcome.start_s is None else self._dated
        for stretch in outcome.started:
            period = next(
                (each for until_s, each in hours if stretch.start_s < until_s), hours[-1][1]
            )
            if self._finds_events:
                period.events += 1
            else:
                sequence.add(moved(stretch, outcome.start_s or 0), period)
            self.talk_is_known |= stretch.wearer_speaking is not None and stretch.label is not None
            period.talk_s += stretch.end_s - stretch.start_s if stretch.wearer_speaking else 0
        if sequence is not self._dated:
            sequence.close()

    def close(self) -> None:
        """Count the last step."""
        self._dated.close()

    def in_order(self) -> list[tuple[datetime | None, Period]]:
        """Return the hours from the first to the last, and then any time without one."""
        return sorted(self.hours.items(), key=lambda item: unix_s(item[0]) if item[0] else math.inf)

    def _hours_in(self, start: datetime | None, length_s: float) -> Iterator[tuple[float, Period]]:
        """Yield the hours that a file lies in, each with the time in the file at which it ends."""
        at_s = 0.0
        while not at_s or at_s < length_s - 1e-3:
            if (now := clock_time(start, at_s)) is None:
                yield math.inf, self.hours[None]
                return
            # With a fixed offset, since the hour that happens twice would otherwise be one key.
            offset = now.utcoffset()
            zone = None if offset is None else timezone(offset)
            hour = now.replace(minute=0, second=0, microsecond=0, tzinfo=zone)
            at_s += 3600 - 60 * now.minute - now.second - now.microsecond / 1e6
            yield at_s, self.hours[hour]


class _Sequence:
    """Counts the changes in a run of labels, into the periods in which they happen."""

    def __init__(self, step_s: float | None) -> None:
        self._steps = StepCounter(step_s) if step_s else None
        self._label: str | None = None
        self._period = Period()

    def add(self, stretch: Stretch, period: Period) -> None:
        if self._steps:
            self._steps.add(stretch)
            self._collect(self._steps)
            self._period = period
        elif stretch.label and stretch.label != UNKNOWN:
            if self._label and self._label != stretch.label:
                period.transitions[self._label, stretch.label] += 1
            self._label = stretch.label

    def close(self) -> None:
        if self._steps:
            self._steps.close()
            self._collect(self._steps)

    def _collect(self, steps: StepCounter) -> None:
        if steps.count:
            count, transitions = steps.take()
            self._period.steps += count
            self._period.transitions += transitions


def start_of(job: Job, outcome: Outcome) -> datetime | None:
    """Return when a file starts, in the zone that its times are shown in."""
    if outcome.start_s is None or (job.start and unix_s(job.start) == outcome.start_s):
        return job.start
    return datetime.fromtimestamp(outcome.start_s, (job.start and job.start.tzinfo) or UTC)


def _shares(
    hours: Sequence[tuple[float, Period]], start_s: float, end_s: float
) -> Iterator[tuple[Period, float]]:
    """Yield each hour that a span lies in, with the seconds that it spends there."""
    for until_s, period in hours:
        if start_s < min(until_s, end_s):
            yield period, min(until_s, end_s) - start_s
            start_s = until_s
