"""Rows as text, for people, spreadsheets and programs."""

import codecs
import csv
import io
import json
from collections.abc import Sequence

from earscape.batch.jobs import Job
from earscape.batch.outcomes import Outcome
from earscape.batch.writers.base import Writer, encoded
from earscape.io.console import table_text
from earscape.io.safe_text import as_cell
from earscape.tasks.results import Row


class TableWriter(Writer):
    """Aligned columns."""

    writes_rows = True

    def of_rows(self, rows: Sequence[Row]) -> bytes:
        """Return the table."""
        return encoded(table_text([row | _exact_position(row) for row in rows]))


class JsonWriter(Writer):
    """JSON Lines."""

    writes_files = True
    writes_rows = True
    wants_json = True

    def of_file(self, job: Job, outcome: Outcome, *, first: bool) -> bytes:
        """Return the REST response, with `file` and `source`."""
        return encoded(outcome.json_line)

    def of_rows(self, rows: Sequence[Row]) -> bytes:
        """Return an object for each row."""
        return encoded("".join(f"{json.dumps(row)}\n" for row in rows))


class CsvWriter(Writer):
    """CSV in UTF-8."""

    writes_files = True
    writes_rows = True

    def of_file(self, job: Job, outcome: Outcome, *, first: bool) -> bytes:
        """Return the file's rows, under a header if they are the first."""
        return self._csv(outcome.rows, header=first)

    def of_rows(self, rows: Sequence[Row]) -> bytes:
        """Return the rows under a header."""
        return self._csv(rows, header=True)

    def _csv(self, rows: Sequence[Row], *, header: bool) -> bytes:
        if not rows:
            return b""
        text = io.StringIO()
        lines = [list(rows[0])] if header else []
        lines += (list(row.values()) for row in rows)
        csv.writer(text, lineterminator="\n").writerows(map(as_cell, line) for line in lines)
        # Excel needs the mark to read accents. Other readers may take it for part of the header.
        mark = codecs.BOM_UTF8 if header and self.for_spreadsheet else b""
        return mark + encoded(text.getvalue())


def _exact_position(row: Row) -> Row:
    """Keep degrees from being rounded as other numbers are, which would move a site a kilometre."""
    return {name: str(row[name]) for name in ("latitude", "longitude") if row.get(name)}
