"""From the files that were found to all that a run needs before it analyses any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from earscape.batch.chains import Chain, chains_of
from earscape.batch.clock_checks import named, time_notes
from earscape.batch.jobs import Job
from earscape.batch.means import source_means
from earscape.batch.outcomes import optional_columns
from earscape.batch.plan import Plan
from earscape.batch.request import SourceOptions
from earscape.batch.sources import SourceTable
from earscape.batch.survey import survey
from earscape.batch.zones import Clock, zone_named
from earscape.observability.cores import usable_cores
from earscape.settings import Settings
from earscape.tasks import AnyTask
from earscape.tasks.options import Options
from earscape.tasks.sources import SourceAnalyser


@dataclass(frozen=True)
class Prepared:
    """A run that is ready to start.

    Attributes:
        plan: What to do with every file.
        chains: The files, in the order of their results.
        assumed_utc: Those whose time states no zone, and was given none.
        notes: What the user should know about them.
        workers: How many processes may work.
    """

    plan: Plan
    chains: list[Chain]
    assumed_utc: list[Job]
    notes: list[str]
    workers: int


def plan_for(task: AnyTask, options: Options, asked: SourceOptions, settings: Settings) -> Plan:
    """Choose the model and read the zones.

    Raises:
        EarscapeError: There is no such model or zone.
    """
    set_to, shown_in = (
        zone_named(name) if name else None for name in (asked.recorder_timezone, asked.timezone)
    )
    return Plan.of(task, options, settings, Clock(set_to, shown_in))


def prepare(
    plan: Plan,
    jobs: Sequence[Job],
    asked: SourceOptions,
    mean_from: Sequence[Path] = (),
    *,
    needs_times: bool = False,
) -> Prepared:
    """Give the jobs their sources and true times, and put them in order.

    Args:
        plan: From `plan_for`.
        jobs: The files, which are changed in place.
        asked: What the flags say.
        mean_from: Files and folders to take a participant's mean from.
        needs_times: Whether the output is by clock time, even if the task joins no files.

    Raises:
        InvalidTableError: The table of sources cannot be read.
    """
    workers = asked.workers or usable_cores()
    table = SourceTable(asked.sources) if asked.sources else None
    found = survey(plan, jobs, table, workers)
    joins = isinstance(plan.task.analyser(plan.model().manifest, plan.options), SourceAnalyser)
    notes = list(time_notes(jobs, needs_times=needs_times or (joins and len(jobs) > 1)))
    if found.unlisted:
        notes.append(f"{asked.sources} has no row for {named(found.unlisted)}.")
    if table and (lines := table.unused_lines()):
        notes.append(f"{asked.sources}: no file fits line {', '.join(map(str, lines[:20]))}.")
    if table and table.unused_columns:
        notes.append(f"{asked.sources}: not used: {', '.join(table.unused_columns)}.")
    means = source_means(plan, jobs, mean_from, workers)
    plan = replace(plan, means=means, columns=optional_columns(jobs))
    return Prepared(plan, chains_of(jobs, join=joins), found.assumed_utc, notes, workers)
