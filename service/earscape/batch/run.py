"""One run of a task command, from its paths to its summary."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from pathlib import Path

from earscape.batch import formats
from earscape.batch.jobs import STANDARD_INPUT, Clock, Job, find_jobs, zone_named
from earscape.batch.prompts import Prompt, prompt_rows, read_prompts
from earscape.batch.request import Format, Request
from earscape.batch.rows import rank
from earscape.batch.sinks import is_resuming, open_sink
from earscape.batch.totals import Totals
from earscape.batch.work import Outcome, Plan, engine_for
from earscape.batch.workers import outcomes
from earscape.errors import InvalidOptionError
from earscape.features.kinds import NamedFeatures
from earscape.io.atomic import atomic_file, refuse_full_folder, refuse_to_replace
from earscape.io.console import Progress, say
from earscape.io.folders import recordings_in
from earscape.io.safe_text import printable
from earscape.models.manifest import Manifest
from earscape.observability.cores import usable_cores
from earscape.settings import Settings
from earscape.tasks import AnyTask
from earscape.tasks.options import Options

_FILE_COST_BYTES = 50_000  # what opening one is worth, when telling the time left


def run_task(
    task: AnyTask, paths: Sequence[Path], request: Request, options: Options, settings: Settings
) -> int:
    """Analyse every file, and return how many were bad: those are reported and skipped."""
    # They may go to a cluster, which has another working folder, and no use for the server's keys.
    settings = settings.model_copy(
        update={"models": settings.models and settings.models.absolute(), "api_keys": ()}
    )
    model = engine_for(settings).registry.get(task.model_task, options.model)
    if (request.clips or request.cluster) and Path(STANDARD_INPUT) in paths:
        raise InvalidOptionError("--clips and --cluster need files, not standard input.")
    if request.mean_from:
        files = [
            f
            for p in request.mean_from
            for f in (recordings_in(p, features=True) if p.is_dir() else [p])
        ]
        mean = engine_for(settings).participant_mean(files, options)  # type: ignore[arg-type]
        options = options.model_copy(update={"participant_mean": mean})
    zones = [
        zone_named(name) if name else None for name in (request.timezone, request.recorder_timezone)
    ]
    clock = Clock(options.start_time, zones[0], zones[1] or UTC)
    jobs = find_jobs(
        paths, clock, features=isinstance(model.manifest.features, NamedFeatures), ours=request.made
    )
    prompts = read_prompts(request.at, jobs, clock) if request.at else []
    plan = Plan(
        task.name,
        options.model_copy(update={"model": f"{model.name}:{model.version}"}),
        model.manifest.sha256,
        settings,
        as_json=request.output_format == Format.JSON and not prompts,
        clocked=any(job.start_time for job in jobs),
        clips=request.clips and request.clips.absolute(),
    )
    return _Run(paths, request, plan, model.manifest, jobs, prompts).to_the_end()


class _Run:
    def __init__(
        self,
        paths: Sequence[Path],
        request: Request,
        plan: Plan,
        manifest: Manifest,
        jobs: list[Job],
        prompts: list[Prompt],
    ) -> None:
        self._request, self._plan, self._manifest, self._prompts = request, plan, manifest, prompts
        self._jobs = {job.name: job for job in jobs}
        self._is_batch = len(jobs) > 1 or paths[0].is_dir()
        self._paths = paths
        file_each = request.output_format == Format.AUDACITY and self._is_batch
        if file_each and not request.output:
            raise InvalidOptionError("Audacity's labels are for one file; give --output a folder.")
        if not is_resuming(request.output):
            if request.plot:
                refuse_to_replace(request.plot)
            if request.clips:
                refuse_full_folder(request.clips)
        self._sink = open_sink(request.output, self._identity(), file_each=file_each)
        self._kept = list(self._sink.earlier)
        self._raven = formats.RavenTable(
            getattr(manifest.features, "high_hz", 2000), plan.options.channel or 0, self._kept
        )

    def to_the_end(self) -> int:
        request, totals = self._request, Totals(len(self._jobs), self._kept)
        done = {outcome.name for outcome in self._kept}
        if done:
            say(f"Resuming after {len(done):,} files.")
        left = [job for job in self._jobs.values() if job.name not in done]
        workers = request.workers or usable_cores()
        with Progress("Analysing", sum(job.size + _FILE_COST_BYTES for job in left)) as progress:
            for outcome in outcomes(self._plan, left, workers, request.cluster):
                totals.add(outcome)
                progress.clear()
                if outcome.fault:
                    say(printable(f"earscape: {outcome.name}: {outcome.fault}"))
                else:
                    self._take(outcome)
                progress.advance(self._jobs[outcome.name].size + _FILE_COST_BYTES, totals.pace)
        last_text = self._last_text()
        if request.plot and self._kept:
            from earscape.batch.plots import draw  # noqa: PLC0415 (matplotlib is slow to load)

            with atomic_file(request.plot, overwrite=bool(done)) as file:
                heard = [outcome for outcome in self._kept if outcome.name in self._jobs]
                draw(self._jobs, heard, self._plan.task, file, request.plot.suffix)
        self._sink.finish(last_text)
        if self._is_batch:
            say(totals.summary(self._plan.task))
        return totals.skipped

    def _take(self, outcome: Outcome) -> None:
        job, request = self._jobs[outcome.name], self._request
        text = "" if request.holds_rows or request.at else self._text(job, outcome)
        outcome = replace(outcome, json_line="", rows=outcome.rows if request.holds_rows else [])
        self._sink.add(job, outcome, text)
        self._kept.append(outcome if request.plot or request.at else replace(outcome, stretches=[]))

    def _text(self, job: Job, outcome: Outcome) -> str:
        match self._request.output_format:
            case Format.JSON:
                return outcome.json_line
            case Format.RAVEN:
                return self._raven(job, outcome, header=not self._kept)
            case Format.AUDACITY:
                return formats.audacity_text(outcome)
            case form:
                return formats.rows_text(form, outcome.rows, header=not self._kept)

    def _last_text(self) -> str:
        request, labels = self._request, self._manifest.label_names
        rows = [row for outcome in self._kept for row in outcome.rows]
        if request.at:
            rows = list(prompt_rows(self._prompts, self._kept, request.before, labels))
        elif request.ranked:
            rank(rows)
        return formats.rows_text(request.output_format, rows) if rows else ""

    def _identity(self) -> str:
        """Return a digest of all that decides the results, but not of who works them out."""
        asked = (self._paths, self._request.model_dump(exclude={"workers", "cluster"}))
        plan = replace(self._plan, settings=None)  # type: ignore[arg-type]
        return hashlib.sha256(ascii((asked, plan, Path.cwd())).encode()).hexdigest()
