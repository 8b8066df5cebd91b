"""Results as text for people, programs and spreadsheets."""

import csv
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TYPE_CHECKING, Any, TextIO

from earscape.cli.shared import printable
from earscape.errors import InvalidOptionError

if TYPE_CHECKING:
    from earscape.tasks.results import Result

Row = dict[str, Any]
Write = Callable[[str, "Result"], None]


class Format(StrEnum):
    """The forms of output."""

    TABLE = "table"
    JSON = "json"
    CSV = "csv"


@contextmanager
def writer(form: Format, stream: TextIO, *, ranked: bool = False) -> Iterator[Write]:
    """Give a function that takes a file's name and its result."""
    if ranked and form == Format.JSON:
        raise InvalidOptionError("--ranked orders a table or CSV; in JSON each event has its rank.")
    held: list[Row] = []
    write_csv = _CsvWriter(stream)

    def write(file: str, result: "Result") -> None:
        if form == Format.JSON:
            stream.write(f'{{"file":{json.dumps(file)},{result.model_dump_json()[1:]}\n')
        elif form == Format.CSV and not ranked:
            write_csv(_rows(file, result))
        else:
            held.extend(_rows(file, result))
        stream.flush()

    try:
        yield write
    finally:
        if ranked:
            _rank(held)
        if form == Format.CSV:
            write_csv(held)
        else:
            write_table(held, stream)


class _CsvWriter:
    """Takes its columns from the first row."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._sheet: csv.DictWriter[str] | None = None

    def __call__(self, rows: list[Row]) -> None:
        for row in rows:
            if self._sheet is None:
                self._sheet = csv.DictWriter(self._stream, list(row), lineterminator="\n")
                self._sheet.writerow({name: _spreadsheet_cell(name) for name in row})
            self._sheet.writerow({name: _spreadsheet_cell(value) for name, value in row.items()})


def write_table(rows: list[Row], stream: TextIO) -> None:
    """Write aligned columns, leaving out those that say nothing. Nothing is cut or wrapped."""
    if not rows:
        return
    names = [name for name in rows[0] if any(_says_something(name, row[name]) for row in rows)]
    lines = [names, *([_table_cell(row[name]) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    stream.writelines("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _rows(file: str, result: "Result") -> list[Row]:
    """Return a row for each segment or event, or one for the whole result."""
    left_out: dict[str, Any] = {
        "windows": True,
        "scores": True,
        "segments": {"__all__": {"scores"}},
    }
    fields = result.model_dump(mode="json", exclude={"model": True, "usage": True, **left_out})
    flags = {"silent": result.silent, "clipped": result.clipped}
    if "segments" in fields:
        return [{"file": file, **row, "clipped": result.clipped} for row in fields["segments"]]
    if "events" in fields:
        # A file with no saw gets a row too, so that it cannot be taken for one that was skipped.
        times = {name: None for name in ("start_time", "end_time") if name in fields}
        none = {"start_s": None, "end_s": None, "probability": fields["probability"], "rank": None}
        events = fields["events"] or [none | times]
        return [{"file": file, "detected": fields["detected"], **row, **flags} for row in events]
    return [{"file": file, "label": fields["label"], "confidence": fields["confidence"], **fields}]


def _rank(rows: list[Row]) -> None:
    """Order the events of all files as each file's own are ranked."""
    from earscape.tasks.chainsaw import review_order

    rows.sort(
        key=lambda row: review_order(row["probability"], row["start_s"] or 0, row["end_s"] or 0)
    )
    for rank, row in enumerate((row for row in rows if row["detected"]), 1):
        row["rank"] = rank


def _says_something(name: str, value: object) -> bool:
    return value is not None and (name not in {"silent", "clipped"} or bool(value))


def _table_cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.2f}" if isinstance(value, float) else printable(str(value))


def _spreadsheet_cell(value: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
