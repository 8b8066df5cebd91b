"""One run of a task command, from its paths to its summary."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Protocol

from earscape.batch.chains import Chain
from earscape.batch.clock_checks import OverlapCheck
from earscape.batch.jobs import STANDARD_INPUT, Job, find_jobs
from earscape.batch.outcomes import Outcome
from earscape.batch.outputs import Outputs, check_request
from earscape.batch.plan import Plan
from earscape.batch.preparation import Prepared, plan_for, prepare
from earscape.batch.request import Request
from earscape.batch.totals import Totals, zone_note
from earscape.batch.work import outcomes
from earscape.errors import InvalidOptionError
from earscape.features.kinds import NamedFeatures
from earscape.io.console import Progress, say
from earscape.io.safe_text import printable
from earscape.settings import Settings
from earscape.tasks import AnyTask
from earscape.tasks.options import Options, WindowOptions
from earscape.tasks.results import Result

_FILE_COST_BYTES = 50_000  # what opening one is worth, when telling the time left


class Observer(Protocol):
    """Follows a run, as a store does."""

    def has(self, job: Job) -> bool:
        """Whether a file should be left out of the run. Its source and start are known."""

    def add(self, chain: Chain, index: int, result: Result) -> None:
        """Take the result of `chain[index]`, whose events may run into the files after it."""


def run_task(
    task: AnyTask,
    paths: Sequence[Path],
    request: Request,
    options: Options,
    settings: Settings,
    observer: Observer | None = None,
) -> int:
    """Analyse every file, and write the results.

    Returns:
        How many files were bad. Those are reported and skipped.

    Raises:
        EarscapeError: A flag, a table or the model is at fault.
        OSError: The results cannot be written.
    """
    if (request.clips or request.cluster) and Path(STANDARD_INPUT) in paths:
        raise InvalidOptionError("--clips and --cluster need files, not standard input.")
    plan = plan_for(task, options, request, settings)
    features = isinstance(plan.model().manifest.features, NamedFeatures)
    notes: list[str] = []
    jobs = find_jobs(paths, features=features, ours=request.made, notes=notes)
    is_batch = len(jobs) > 1 or paths[0].is_dir()
    check_request(request, task, is_batch=is_batch)
    by_time = bool(request.at or request.report or request.by) and is_batch
    run = prepare(plan, jobs, request, request.mean_from or (), needs_times=by_time)
    if observer:
        run = _without_known(run, observer)
    outputs = Outputs(request, run, _identity(paths, request, run.plan), is_batch=is_batch)
    run = replace(run, plan=_for_workers(run.plan, request, outputs, observer))
    progress = _Run(run, outputs, observer, [*notes, *run.notes, *outputs.notes])
    progress.to_the_end(request.cluster)
    if is_batch:
        say(progress.totals.summary(len(run.assumed_utc)))
    return progress.totals.skipped


class _Run:
    """Takes every file in order, from an earlier start's journal or from the workers."""

    def __init__(
        self, run: Prepared, outputs: Outputs, observer: Observer | None, notes: list[str]
    ) -> None:
        self._run = run
        self._outputs = outputs
        self._observer = observer
        self._overlaps = OverlapCheck()
        self._notes: list[str] = []
        files = sum(map(len, run.chains))
        self.totals = Totals(files, finds_events=run.plan.task.finds_events)
        self._earlier = self._resume()
        for note in notes:
            self._say(note)

    def to_the_end(self, cluster: str | None) -> None:
        run = self._run
        done = self._earlier
        # A chain's decisions depend on all of it, so one that is partly done is decided again.
        left = [chain for chain in run.chains if not all(job.name in done for job in chain)]
        work = sum(job.size + _FILE_COST_BYTES for chain in left for job in chain)
        answers = outcomes(run.plan, left, run.workers, cluster, self._outputs.scores_path)
        self.totals.start_clock()
        with closing(answers), Progress("Analysing", work) as progress:
            for chain in run.chains:
                is_left = not all(job.name in done for job in chain)
                for index, job in enumerate(chain):
                    outcome = next(answers) if is_left else done[job.name]
                    if job.name not in done:
                        progress.clear()
                        self._take(chain, index, outcome)
                    self._count_in_order(job, done.pop(job.name, outcome))
                    if is_left:
                        progress.advance(job.size + _FILE_COST_BYTES, self.totals.pace)
            next(answers, None)  # which lets the workers end by themselves
        for note in self._overlaps.last_notes():
            self._say(note)
        zones = [zone_note(len(run.assumed_utc))] if run.assumed_utc else []
        self._outputs.finish([*zones, *self._notes])

    def _resume(self) -> dict[str, Outcome]:
        jobs = {job.name: job for chain in self._run.chains for job in chain}
        earlier = {}
        for outcome in self._outputs.earlier():
            self.totals.add(outcome)
            self._outputs.count(jobs.get(outcome.name), outcome)
            earlier[outcome.name] = outcome
        if earlier:
            say(f"Resuming after {len(earlier):,} files.")
        return earlier

    def _take(self, chain: Chain, index: int, outcome: Outcome) -> None:
        job = chain[index]
        self.totals.add(outcome)
        if outcome.fault:
            self._say(printable(f"earscape: {job.name}: {outcome.fault}"))
            return
        if self._observer and outcome.result:
            self._observer.add(chain, index, outcome.result)
        self._outputs.add(job, outcome)

    def _count_in_order(self, job: Job, outcome: Outcome) -> None:
        if not outcome.fault:
            self._outputs.count_in_order(job, outcome)
            if note := self._overlaps.note_for(job, outcome):
                self._say(note)

    def _say(self, note: str) -> None:
        say(printable(note))
        self._notes.append(note.removeprefix("earscape: "))


def _without_known(run: Prepared, observer: Observer) -> Prepared:
    """Leave out the files that the observer has, and cut the chains where they were."""
    chains = [
        list(jobs)
        for chain in run.chains
        for known, jobs in groupby(chain, observer.has)
        if not known
    ]
    if known := sum(map(len, run.chains)) - sum(map(len, chains)):
        run.notes.append(f"Left out {known:,} files that the store already has.")
    return replace(run, chains=chains)


def _for_workers(plan: Plan, request: Request, outputs: Outputs, observer: Observer | None) -> Plan:
    options = plan.options
    if isinstance(options, WindowOptions) and not (outputs.wants_json or observer):
        options = options.model_copy(update={"windows": False})
    return replace(
        plan,
        options=options,
        as_json=outputs.wants_json,
        keeps_results=observer is not None,
        clips=request.clips and request.clips.absolute(),
    )


def _identity(paths: Sequence[Path], request: Request, plan: Plan) -> str:
    """Return a digest of all that decides the results, but not of who works them out."""
    asked = request.model_dump(exclude={"workers", "cluster"})
    sources = request.sources and request.sources.read_bytes()
    facts = (paths, asked, sources, plan.task.name, plan.options, plan.model_sha256, plan.means)
    text = ascii((*facts, sorted(plan.columns), Path.cwd(), version("earscape")))
    return hashlib.sha256(text.encode()).hexdigest()
