"""A run's totals as tidy rows: one for each source, or for each of its days or hours."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime

from earscape.batch.jobs import Job
from earscape.batch.outcomes import Outcome
from earscape.batch.periods import Period, SourceHours
from earscape.batch.plan import Plan
from earscape.batch.request import By
from earscape.batch.zones import time_text
from earscape.tasks.egocentric.groups import Comparison, Shift, compare_groups
from earscape.tasks.results import UNKNOWN, Row

_KEYS: dict[By, Callable[[datetime | None], Row]] = {
    By.SOURCE: lambda _: {},
    By.DAY: lambda hour: {"day": hour and hour.date().isoformat()},
    By.HOUR: lambda hour: _KEYS[By.DAY](hour) | {"hour": hour and time_text(hour)},
}
_OUR_TIMES = {"recorded", "silent", "talk"}


class Summaries:
    """Counts each file into its source's hours."""

    def __init__(self, plan: Plan) -> None:
        manifest = plan.model().manifest
        self.plan = plan
        self.labels = manifest.label_names
        self.sources: dict[str, SourceHours] = {}
        self._counts_steps = plan.task.step_s(plan.options) is not None
        self.step_s = plan.task.step_s(plan.options) or manifest.hop_s

    def add(self, job: Job, outcome: Outcome) -> None:
        """Count a file in."""
        if job.source.name not in self.sources:
            step_s = self.step_s if self._counts_steps else None
            hours = SourceHours(job, step_s, finds_events=self.plan.task.finds_events)
            self.sources[job.source.name] = hours
        self.sources[job.source.name].add(job, outcome)

    def close(self) -> None:
        """Finish counting."""
        for hours in self.sources.values():
            hours.close()

    def periods(self, hours: SourceHours, by: By) -> list[tuple[Row, Period]]:
        """Return a source's periods in order, each with the cells that say which it is."""
        groups: dict[tuple[tuple[str, object], ...], list[Period]] = defaultdict(list)
        for hour, period in hours.in_order():
            groups[tuple(_KEYS[by](hour).items())].append(period)
        return [(dict(key), Period.total(periods)) for key, periods in groups.items()]

    def rows(self, by: By) -> Iterator[Row]:
        """Yield the rows, which have a column for each transition that any source made."""
        everything = [period for h in self.sources.values() for period in h.hours.values()]
        pairs = sorted({pair for period in everything for pair in period.transitions})
        for hours in self.sources.values():
            for when, period in self.periods(hours, by):
                row = {"source": hours.source.name} | when | self._times(period)
                if self.plan.task.finds_events:
                    row["events"] = period.events
                else:
                    row |= self._changes(hours, period)
                    row |= {f"{a}_to_{b}": period.transitions[a, b] for a, b in pairs}
                yield row | self._origin(hours)

    def steps(self, period: Period) -> int:
        """Return how many steps had a label. Where each change counts, a step is a window's hop."""
        if self._counts_steps:
            return period.steps
        return round(sum(period.labelled.values()) / self.step_s)

    def comparison(self) -> Comparison:
        """Compare the groups' change rates, with each source for a participant."""
        shifts = []
        for name, hours in self.sources.items():
            total = Period.total(list(hours.hours.values()))
            changes = total.transitions.total()
            shifts.append(Shift(name, hours.source.group or "all", changes, self.steps(total)))
        return compare_groups(shifts, self.step_s)

    def _times(self, period: Period) -> Row:
        seconds = defaultdict(float, period.seconds)
        if self.plan.task.finds_events:
            seconds[self.labels[1]] = max(0, period.recorded_s - sum(seconds.values()))
        times = {"recorded": period.recorded_s, "silent": seconds[None], UNKNOWN: seconds[UNKNOWN]}
        for label in self.labels:
            times[f"label_{label}" if label in _OUR_TIMES else label] = seconds[label]
        return {f"{name}_s": round(float(time_s), 3) for name, time_s in times.items()}

    def _changes(self, hours: SourceHours, period: Period) -> Row:
        changes = period.transitions.total()
        steps = self.steps(period)
        cells: Row = {}
        if self._counts_steps:
            cells["talk_s"] = round(float(period.talk_s), 3) if hours.talk_is_known else None
            cells["steps"] = steps
        return cells | {
            "changes": changes,
            "change_rate": round(changes / steps, 6) if steps else None,
            "changes_per_hour": round(changes / steps * 3600 / self.step_s, 2) if steps else None,
        }

    def _origin(self, hours: SourceHours) -> Row:
        optional = {"group": hours.source.group}
        optional |= dict(hours.recorder or dict.fromkeys(("serial", "latitude", "longitude")))
        kept = {name: value for name, value in optional.items() if name in self.plan.columns}
        return {"model": self.plan.options.model} | kept
