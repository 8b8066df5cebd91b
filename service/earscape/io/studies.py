"""A study's table: whose each file is and, for training, where they were when."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from earscape.errors import InvalidTableError, naming
from earscape.io.names import FileFinder
from earscape.io.tables import MissingColumnsError, Table, read_table

ALIASES = {
    **dict.fromkeys(("files", "filename", "path", "filepath"), "file"),
    **dict.fromkeys(("start_s", "start_sec", "start_seconds", "start_time_s"), "start"),
    **dict.fromkeys(("end_s", "end_sec", "end_seconds", "end_time_s", "stop"), "end"),
    "participant_id": "participant",
}
"""Other names for the columns of any table that lists files."""

LABELLED = ("participant", "start", "end", "label")
"""The columns that training needs."""


@dataclass(frozen=True)
class StudyRow:
    """One row. Text that the table lacks is empty, and a row with no times is the whole file."""

    line: int
    participant: str
    group: str
    file: Path
    start_s: float
    end_s: float
    label: str


def read_study_table(path: Path, required: Collection[str] = ("participant",)) -> list[StudyRow]:
    """Read a table of `file`, `participant`, `group`, `start`, `end` and `label`.

    Args:
        path: The table. Its files are named from its own folder.
        required: The columns, besides `file`, that every row must fill.

    Raises:
        InvalidTableError: A column or a cell is missing, or a file does not exist.
    """
    with path.open("rb") as file:
        table = read_table(file, [*required, "file"], ALIASES)
        rows = list(_rows(table, [*required, "file"], FileFinder(path.parent)))
    if not rows:
        raise InvalidTableError("The table has a header but no rows.")
    lines = {row.file: row.line for row in reversed(rows)}
    if missing := sorted((line, file) for file, line in lines.items() if not file.exists()):
        named = ", ".join(f"{file} (line {line})" for line, file in missing[:10])
        more = f" and {len(missing) - 10:,} more" if len(missing) > 10 else ""
        raise InvalidTableError(f"These files do not exist: {named}{more}.")
    return rows


def is_study_table(path: Path) -> bool:
    """Tell whether a table has a column of participants."""
    with path.open("rb") as file:
        try:
            read_table(file, ["participant"], ALIASES)
        except MissingColumnsError:
            return False
    return True


def files_by_participant(rows: Iterable[StudyRow]) -> dict[tuple[str, str], list[Path]]:
    """Return the files of each participant and group, once each, in the table's order."""
    files: dict[tuple[str, str], dict[Path, None]] = defaultdict(dict)
    for row in rows:
        files[row.participant, row.group][row.file] = None
    return {who: list(theirs) for who, theirs in files.items()}


def span_in(table: Table, line: int, cells: Mapping[str, str]) -> tuple[float, float] | None:
    """Return a row's `start` and `end` in seconds, or None if it gives neither.

    Raises:
        InvalidTableError: One is missing or no number, or they are in the wrong order.
    """
    if not (cells.get("start") or cells.get("end")):
        _refuse_other_times(line, cells)
        return None
    start_s = table.number(line, "start", cells.get("start", ""))
    end_s = table.number(line, "end", cells.get("end", ""))
    if not 0 <= start_s < end_s:
        raise InvalidTableError(f"Line {line} needs a start before its end, in seconds from 0.")
    return start_s, end_s


def _refuse_other_times(line: int, cells: Mapping[str, str]) -> None:
    """Refuse a span under other names, since its unit is not known. Clock times are no span."""
    for name, cell in cells.items():
        if name.startswith(("start", "begin", "onset")) and re.fullmatch(
            r"\d{1,8}([.,]\d*)?", cell
        ):
            raise InvalidTableError(
                f"Line {line}: {name!r} looks like the start of a span. Name its columns start_s "
                "and end_s if they are in seconds; rename or remove them to take the whole file."
            )


def _rows(table: Table, required: Collection[str], finder: FileFinder) -> Iterator[StudyRow]:
    spellings: dict[tuple[str, str], str] = {}

    def as_first_spelled(cells: Mapping[str, str], column: str) -> str:
        text = cells.get(column, "")
        return spellings.setdefault((column, text.casefold()), text)

    for line, cells in table.records():
        if empty := [name for name in required if not cells[name]]:
            raise InvalidTableError(f"Line {line} needs a value for {', '.join(empty)}.")
        # A reader that takes whole files has no use for the times, whatever their form.
        span_s = span_in(table, line, cells) if "start" in required else None
        start_s, end_s = span_s or (0, float("inf"))
        with naming(f"Line {line}"):
            file = finder.find(cells["file"])
        yield StudyRow(
            line=line,
            participant=as_first_spelled(cells, "participant"),
            group=as_first_spelled(cells, "group"),
            file=file,
            start_s=start_s,
            end_s=end_s,
            label=as_first_spelled(cells, "label"),
        )
