"""Change rates compared between groups of participants, such as day and night shifts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Self

from pydantic import BaseModel, Field

from earscape.errors import InvalidTableError
from earscape.tasks.egocentric.steps import StepCounter
from earscape.tasks.results import Stretch


@dataclass(frozen=True)
class Shift:
    """One recording's changes of place. Nothing counts as a change from one shift to the next."""

    participant: str
    group: str
    changes: int
    steps: int

    @classmethod
    def of(cls, participant: str, group: str, segments: Iterable[Stretch], step_s: float) -> Self:
        """Count the changes in a recording's segments."""
        steps = StepCounter(step_s)
        for segment in segments:
            steps.add(segment)
        steps.close()
        return cls(participant, group, steps.transitions.total(), steps.count)


class ParticipantRate(BaseModel):
    """One participant's changes divided by their steps, over all of their shifts."""

    participant: str
    group: str
    steps: int
    change_rate: float


class GroupRate(BaseModel):
    """A group's participants, each counting alike."""

    group: str
    participants: int
    mean_change_rate: float
    standard_deviation: float | None


class Comparison(BaseModel):
    """Change rates by participant and by group."""

    step_s: float
    participants: list[ParticipantRate]
    groups: list[GroupRate]
    p_value: float | None = Field(
        description="Mann-Whitney for two groups, Kruskal-Wallis for more."
    )


def compare_groups(shifts: Iterable[Shift], step_s: float) -> Comparison:
    """Pool each participant's shifts, and compare the groups."""
    pooled: dict[str, list[Shift]] = defaultdict(list)
    for shift in shifts:
        pooled[shift.participant].append(shift)
    people = []
    rates = defaultdict(list)
    for name, theirs in sorted(pooled.items()):
        group = theirs[0].group
        steps = sum(shift.steps for shift in theirs)
        if any(shift.group != group for shift in theirs):
            raise InvalidTableError(f"The participant {name!r} is in more than one group.")
        if steps:  # a badge that heard nothing says nothing about its wearer
            rate = round(sum(shift.changes for shift in theirs) / steps, 6)
            people.append(
                ParticipantRate(participant=name, group=group, steps=steps, change_rate=rate)
            )
            rates[group].append(rate)
    groups = [
        GroupRate(
            group=group,
            participants=len(values),
            mean_change_rate=round(fmean(values), 6),
            standard_deviation=round(stdev(values), 6) if len(values) > 1 else None,
        )
        for group, values in sorted(rates.items())
    ]
    return Comparison(
        step_s=step_s, participants=people, groups=groups, p_value=_p([*rates.values()])
    )


def _p(groups: list[list[float]]) -> float | None:
    from scipy import stats  # noqa: PLC0415 (it takes half a second to load)

    if len(groups) < 2 or len({rate for group in groups for rate in group}) < 2:
        return None
    test = stats.mannwhitneyu if len(groups) == 2 else stats.kruskal
    return float(f"{test(*groups).pvalue:.4g}")
