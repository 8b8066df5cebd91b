"""All that a run makes of its outcomes: rows in a format, totals, prompts, a plot and a report."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from earscape.batch.jobs import Job
from earscape.batch.outcomes import Outcome
from earscape.batch.preparation import Prepared
from earscape.batch.prompts.reading import read_prompts
from earscape.batch.prompts.rows import Reach, check_zone, prompt_rows
from earscape.batch.request import Request
from earscape.batch.sinks import is_resuming, open_sink
from earscape.batch.summaries import Summaries
from earscape.batch.writers import WRITERS
from earscape.errors import InvalidOptionError
from earscape.io.atomic import atomic_file, refuse_full_folder, refuse_to_replace
from earscape.tasks import AnyTask
from earscape.tasks.chainsaw.results import review_order
from earscape.tasks.results import Row


def check_request(request: Request, task: AnyTask, *, is_batch: bool) -> None:
    """Refuse, before any work is done, what could not be written.

    Raises:
        InvalidOptionError: The format does not suit the flags, or a file would be replaced.
    """
    form = request.output_format
    writer = WRITERS[form]
    if request.ranked and (writer.wants_json or not writer.writes_rows):
        raise InvalidOptionError(f"--ranked orders rows, and {form} has an order of its own.")
    if (request.at or request.by) and not writer.writes_rows:
        raise InvalidOptionError("--at and --by give a table, CSV, JSON or Parquet.")
    if writer.only_events and not task.finds_events:
        raise InvalidOptionError(f"{form} is for events, which the {task.name} task has none of.")
    if writer.is_binary and not request.output:
        raise InvalidOptionError(f"{form} is not text; give --output a file.")
    if writer.one_file_each and is_batch and not request.output:
        raise InvalidOptionError(f"{form} labels are for one file; give --output a folder.")
    if not is_resuming(request.output):
        for path in filter(None, (request.plot, request.report)):
            refuse_to_replace(path)
        if request.clips:
            refuse_full_folder(request.clips)
    # The container image lacks these libraries, and that must show now rather than at the end.
    if request.plot or request.report:
        import_module("matplotlib")
    if writer.is_binary:
        import_module("pyarrow")


class Outputs:
    """Writes each outcome at once if the format allows, and keeps only what the end needs.

    Args:
        request: What to write.
        run: The files, and how they are analysed.
        identity: All that decides the results, so that only the same command resumes.
        is_batch: Whether a folder or several files were named.
    """

    def __init__(self, request: Request, run: Prepared, identity: str, *, is_batch: bool) -> None:
        jobs = [job for chain in run.chains for job in chain]
        manifest = run.plan.model().manifest
        self._request = request
        self._run = run
        self._model = run.plan.model().reference
        self._reach = Reach(request.before, request.after)
        self._prompts = read_prompts(request.at, jobs) if request.at else None
        if self._prompts:
            check_zone(self._prompts, run.assumed_utc, self._reach)
        self.notes = self._prompts.notes if self._prompts else []
        accents = not all(text.isascii() for text in self._texts(jobs, manifest.label_names))
        self._writer = WRITERS[request.output_format](
            self._model, manifest, for_spreadsheet=accents and request.output is not None
        )
        has_own_rows = bool(request.at or request.by)
        self._holds_rows = not has_own_rows and (request.ranked or not self._writer.writes_files)
        self._follows_files = not (has_own_rows or self._holds_rows)
        self.wants_json = self._follows_files and self._writer.wants_json
        self._rows: list[Row] = []
        self._kept: dict[str, Outcome] = {}
        self._summaries = (
            Summaries(run.plan) if request.by or request.plot or request.report else None
        )
        self._resumed = is_resuming(request.output)
        self._sink = open_sink(
            request.output, identity, folder=self._writer.one_file_each and is_batch
        )

    @property
    def scores_path(self) -> Path | None:
        """Where to keep the scores of the chain in progress, if the run can be resumed."""
        return self._sink.journal.scores_path if self._sink.journal else None

    def earlier(self) -> Iterator[Outcome]:
        """Yield what an earlier start finished. Each must be given to `count`, not to `add`."""
        return self._sink.earlier()

    def add(self, job: Job, outcome: Outcome) -> None:
        """Write a file's outcome."""
        first = not self._sink.has_output
        content = self._writer.of_file(job, outcome, first=first) if self._follows_files else b""
        outcome = replace(outcome, rows=outcome.rows if self._holds_rows else (), json_line="")
        self._sink.add(job, outcome, content)
        self.count(job, outcome)

    def count(self, job: Job | None, outcome: Outcome) -> None:
        """Keep what the end needs of a file that is written. Its job is None if it has gone."""
        request = self._request
        self._writer.count(outcome)
        self._rows += outcome.rows
        events_shown = request.report and self._run.plan.task.finds_events and outcome.started
        if job and (request.at or request.plot or events_shown):
            started = outcome.started if events_shown else ()
            self._kept[job.name] = replace(
                outcome, started=started, usage=None, rows=(), result=None
            )

    def count_in_order(self, job: Job, outcome: Outcome) -> None:
        """Count a file into the totals by source, which need each source's files in order."""
        if self._summaries:
            self._summaries.add(job, outcome)

    def finish(self, notes: list[str]) -> None:
        """Write the rest. The report repeats the run's `notes`."""
        request = self._request
        if self._summaries:
            self._summaries.close()
        rows = self._last_rows()
        if self._summaries and self._summaries.sources:
            self._draw(self._summaries, notes)
        has_content = not self._follows_files and (rows or request.output)
        self._sink.finish(self._writer.of_rows(rows) if has_content else b"")

    def _last_rows(self) -> list[Row]:
        request = self._request
        if self._prompts:
            labels = self._run.plan.model().manifest.label_names
            return list(prompt_rows(self._prompts, self._kept, self._reach, labels, self._model))
        if request.by and self._summaries:
            return list(self._summaries.rows(request.by))
        return _ranked(self._rows) if request.ranked else self._rows

    def _draw(self, summaries: Summaries, notes: list[str]) -> None:
        from earscape.batch.report import html_report, plots  # noqa: PLC0415 (matplotlib is slow)

        if path := self._request.plot:
            figure = plots.overview(summaries, self._run.chains, self._kept)
            with atomic_file(path, overwrite=self._resumed) as file:
                figure.savefig(file, format=path.suffix[1:].lower(), dpi=130)
        if path := self._request.report:
            page = html_report(summaries, self._run.chains, self._kept, notes)
            with atomic_file(path, overwrite=self._resumed) as file:
                file.write(page.encode(errors="backslashreplace"))

    def _texts(self, jobs: list[Job], labels: list[str]) -> Iterator[str]:
        """Yield all of the users' text that rows can have."""
        yield from (*labels, self._model)
        for job in jobs:
            yield from (job.name, job.source.name, job.source.group or "")
        if self._prompts:
            yield from self._prompts.columns
            yield from ("".join(prompt.cells) for prompt in self._prompts.rows)


def _ranked(rows: list[Row]) -> list[Row]:
    """Order the events of all files as each file's own are ranked, with the other rows last."""

    def order(row: Row) -> tuple[object, ...]:
        times_s = (row["start_s"] or 0, row["end_s"] or 0)
        return not row["detected"], *review_order(row["probability"], *times_s)

    rows = sorted(rows, key=order)
    for number, row in enumerate((row for row in rows if row["detected"]), 1):
        row["rank"] = number
    return rows
