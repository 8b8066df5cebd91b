"""Outcomes as text, for spreadsheets, programs, Raven and Audacity."""

import csv
import io
import json
from collections.abc import Sequence

from earscape.batch.jobs import Job
from earscape.batch.request import Format
from earscape.batch.work import Outcome
from earscape.io.console import table_text
from earscape.io.safe_text import as_cell, printable
from earscape.tasks.results import Row

_RAVEN_COLUMNS = (
    "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)",
    "High Freq (Hz)", "Begin File", "Begin Path", "File Offset (s)", "Annotation", "Confidence",
)  # fmt: skip


def rows_text(form: Format, rows: Sequence[Row], *, header: bool = True) -> str:
    """Return rows as a table, as CSV, or as one JSON object a line."""
    if form == Format.TABLE:
        return table_text(rows)
    if form == Format.JSON:
        return "".join(f"{json.dumps(row)}\n" for row in rows)
    lines = [*([rows[0]] if header and rows else []), *(row.values() for row in rows)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_cell, line) for line in lines)
    return text.getvalue()


def audacity_text(outcome: Outcome) -> str:
    """Return a label track: a start, an end and a text on each line, with no header."""
    return "".join(
        f"{start_s:.6f}\t{end_s:.6f}\t{printable(label)}\n"
        for start_s, end_s, label, *_ in outcome.stretches
        if label
    )


class RavenTable:
    """One selection table for all files.

    Raven opens the files that a table names end to end, so `Begin Time` counts through those, and
    `File Offset` is the time within one.
    """

    def __init__(self, high_hz: float, channel: int, done: Sequence[Outcome]) -> None:
        self._high_hz, self._channel = high_hz, channel + 1
        self._selections, self._before_s = 0, 0.0
        for outcome in done:
            self._count(outcome)

    def __call__(self, job: Job, outcome: Outcome, *, header: bool) -> str:
        """Return one file's selections."""
        lines: list[Sequence[object]] = [_RAVEN_COLUMNS] if header else []
        heard = (stretch for stretch in outcome.stretches if stretch.label)
        for number, (start_s, end_s, label, confidence, _) in enumerate(
            heard, self._selections + 1
        ):
            times = (f"{self._before_s + time_s:.3f}" for time_s in (start_s, end_s))
            where = (job.path.name, str(job.path), f"{start_s:.3f}")
            view = ("Spectrogram 1", self._channel)
            lines.append(
                (number, *view, *times, 0, self._high_hz, *where, label, f"{confidence:.4f}")
            )
        self._count(outcome)
        return "".join("\t".join(str(as_cell(cell)) for cell in line) + "\n" for line in lines)

    def _count(self, outcome: Outcome) -> None:
        if heard := sum(bool(stretch.label) for stretch in outcome.stretches):
            self._selections += heard
            self._before_s += outcome.duration_s
