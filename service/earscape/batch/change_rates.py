"""How often each participant of a study changed place, over all of their files."""

from collections.abc import Sequence
from pathlib import Path

from earscape.batch.clock_checks import OverlapCheck
from earscape.batch.jobs import Job, find_jobs
from earscape.batch.plan import Plan
from earscape.batch.preparation import prepare
from earscape.batch.request import SourceOptions
from earscape.batch.sources import Source
from earscape.batch.summaries import Summaries
from earscape.batch.work import outcomes
from earscape.errors import InvalidOptionError, InvalidTableError
from earscape.io.console import say, tracked
from earscape.io.studies import files_by_participant, read_study_table
from earscape.tasks.egocentric.groups import Comparison


def compare_change_rates(
    plan: Plan, paths: Sequence[Path], asked: SourceOptions
) -> tuple[Comparison, int]:
    """Count each participant's changes, and compare the groups.

    Args:
        plan: For the egocentric task.
        paths: One table of `participant`, `group` and `file`, or else folders, in which each source
            is a participant.
        asked: What the flags say about sources.

    Returns:
        The comparison, and how many files were bad. Those are reported and skipped.

    Raises:
        EarscapeError: A table or a flag is at fault.
    """
    notes: list[str] = []
    if len(paths) == 1 and not paths[0].is_dir():
        if asked.sources:
            raise InvalidOptionError("--sources is for folders; this table names the participants.")
        jobs = _jobs_in_table(paths[0])
    else:
        jobs = find_jobs(paths, features=True, notes=notes)
    run = prepare(plan, jobs, asked)
    for note in (*notes, *run.notes):
        say(note)
    summaries = Summaries(run.plan)
    overlaps = OverlapCheck()
    bad_files = 0
    in_order = tracked("Analysing", [job for chain in run.chains for job in chain])
    for job, outcome in zip(in_order, outcomes(run.plan, run.chains, run.workers), strict=True):
        if outcome.fault:
            say(f"earscape: {job.name}: {outcome.fault}")
            bad_files += 1
            continue
        summaries.add(job, outcome)
        if overlap := overlaps.note_for(job, outcome):
            say(overlap)
    summaries.close()
    return summaries.comparison(), bad_files


def _jobs_in_table(table: Path) -> list[Job]:
    jobs = []
    groups: dict[str, str] = {}
    rows = read_study_table(table, ["participant", "group"])
    for (participant, group), paths in files_by_participant(rows).items():
        if groups.setdefault(participant, group) != group:
            raise InvalidTableError(f"The participant {participant!r} is in more than one group.")
        source = Source(participant, group)
        for job in find_jobs(paths, features=True):
            job.source = source
            jobs.append(job)
    return jobs
