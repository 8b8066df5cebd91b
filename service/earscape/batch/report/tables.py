"""The figures in a report's tables."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from earscape.batch.periods import Period, SourceHours
from earscape.batch.request import By
from earscape.batch.summaries import Summaries
from earscape.tasks.egocentric.groups import Comparison
from earscape.tasks.results import UNKNOWN, Row

_LABELS_SHOWN = 6


@dataclass(frozen=True)
class SourceRow:
    """One source's totals, as a whole and for each day."""

    hours: SourceHours
    total: Row
    days: list[Row]

    @property
    def name(self) -> str:
        """The source's name."""
        return self.hours.source.name

    @property
    def dates(self) -> list[str]:
        """The days on which it recorded."""
        return [day["day"] for day in self.days if day["day"]]

    @property
    def position(self) -> tuple[float, float] | None:
        """Its latitude and longitude."""
        recorder = self.hours.recorder
        if recorder and recorder.latitude is not None and recorder.longitude is not None:
            return recorder.latitude, recorder.longitude
        return None


def source_rows(summaries: Summaries) -> list[SourceRow]:
    """Return every source's totals."""
    rows = []
    for hours in summaries.sources.values():
        ((_, total),) = summaries.periods(hours, By.SOURCE)
        days = [when | _cells(summaries, day) for when, day in summaries.periods(hours, By.DAY)]
        rows.append(SourceRow(hours, _cells(summaries, total), days))
    return rows


def label_shares(hours: SourceHours) -> dict[str, float]:
    """Return each label's share of the time in which a source heard anything."""
    seconds = Period.total(list(hours.hours.values())).seconds
    heard = {label: time_s for label, time_s in seconds.items() if label and time_s}
    return {label: time_s / sum(heard.values()) for label, time_s in heard.items()}


def group_rows(summaries: Summaries, comparison: Comparison) -> list[Row]:
    """Return each group's change rate and its mean shares. Each participant counts alike."""
    members = defaultdict(list)
    for person in comparison.participants:
        members[person.group].append(label_shares(summaries.sources[person.participant]))
    everyone = [shares for theirs in members.values() for shares in theirs]
    labels = sorted(
        {label for shares in everyone for label in shares},
        key=lambda label: (-sum(shares.get(label, 0) for shares in everyone), label),
    )[:_LABELS_SHOWN]
    per_hour = 3600 / comparison.step_s
    return [
        {
            "group": group.group,
            "participants": group.participants,
            "changes_per_hour": group.mean_change_rate * per_hour,
            "deviation": group.standard_deviation and group.standard_deviation * per_hour,
            "shares": {x: fmean(each.get(x, 0) for each in members[group.group]) for x in labels},
        }
        for group in comparison.groups
    ]


def _cells(summaries: Summaries, period: Period) -> Row:
    labelled = period.labelled
    steps = summaries.steps(period)
    silent_s = period.seconds.get(None, 0)
    changes = period.transitions.total()
    return {
        "recorded_s": period.recorded_s,
        "silent_s": silent_s,
        "heard_share": 1 - silent_s / period.recorded_s if period.recorded_s else 0,
        "unknown_s": period.seconds.get(UNKNOWN, 0),
        "labelled_s": sum(labelled.values()),
        "commonest": max(sorted(labelled), key=labelled.__getitem__, default=None),
        "talk_s": period.talk_s,
        "events": period.events,
        "changes_per_hour": changes / steps * 3600 / summaries.step_s if steps else None,
    }
