"""A table of files and their labels, which may be one of our own results."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from earscape.errors import InvalidTableError, naming
from earscape.io.names import FileFinder, normalise_name
from earscape.io.studies import ALIASES, span_in
from earscape.io.tables import read_table
from earscape_training.data.clip import Clip
from earscape_training.data.naming import SPLIT_WORDS, recording_of
from earscape_training.data.scenes import label_for
from earscape_training.enums import Split

PROVENANCE_TABLE = "provenance.csv"
CHAINSAW = "chainsaw"
NO_CHAINSAW = "environment"

_DETAILS = ("participant", "place", "note", "origin", "licence", "credit", "source")
_NOT_LABELS = {"file", "group", "split", "start", "end", *_DETAILS}
_YES = re.compile(r"1([.,]0+)?(e\+?0+)?|true|yes", re.IGNORECASE)
_NO = re.compile(r"0([.,]0+)?(e\+?0+)?|false|no", re.IGNORECASE)


def is_label_table(path: Path) -> bool:
    """Tell a table of labels from notes: it has files, and labels by name or as ones and zeros."""
    try:
        with path.open("rb") as file:
            table = read_table(file, ["file"], ALIASES)
            if {"label", "detected"}.intersection(table.columns):
                return True
            _, row = next(table.records(), (0, {}))
    except InvalidTableError:
        return False
    marks = [cell for name, cell in row.items() if name not in _NOT_LABELS]
    return len(marks) > 1 and any(map(_YES.fullmatch, marks))


def read_label_table(path: Path, split: Split | None, left_out: Counter[str]) -> Iterator[Clip]:
    """Yield a clip for each row.

    Args:
        path: The table.
        split: That of every row, unless there is a column for it.
        left_out: Gets a count of the rows that are skipped, by the reason.

    Raises:
        InvalidTableError: A row lacks its file or its label, or has a bad split or span.
    """
    groups = _groups_beside(path)
    finder = FileFinder(path.parent)
    with path.open("rb") as file, naming(path.name):
        table = read_table(file, ["file"], ALIASES)
        for line, row in table.records():
            if not row["file"]:
                raise InvalidTableError(f"Line {line} names no file.")
            if flag := _flag_of_result(row):
                left_out[f"rows marked {flag}; clear the mark to use one"] += 1
                continue
            with naming(f"Line {line}"):
                audio = finder.find(row["file"])
            row_split = _split(line, row["split"]) if "split" in row else split
            name = normalise_name(_relative(audio, path.parent).as_posix())
            group = row.get("participant") or row.get("group") or groups.get(row["file"])
            yield Clip(
                name=row["file"],
                audio=audio,
                label=_label(line, row),
                group=group or recording_of(name, row_split) or name,
                split=row_split,
                line=line,
                details={key: row[key] for key in _DETAILS if row.get(key)},
                span_s=span_in(table, line, row),
            )


def _relative(path: Path, folder: Path) -> Path:
    return path.relative_to(folder) if path.is_relative_to(folder) else path


def _flag_of_result(row: Mapping[str, str]) -> str | None:
    """Return the flag by which one of our own results says that its label means nothing."""
    flags = ("silent", "unknown") if "label" in row or "detected" in row else ()
    return next((flag for flag in flags if _YES.fullmatch(row.get(flag, ""))), None)


def _groups_beside(table: Path) -> dict[str, str]:
    """Return each file's group, which AHEAD-DS's layout has no column for, if we built the set."""
    path = table.with_name(PROVENANCE_TABLE)
    if not path.is_file():
        return {}
    with path.open("rb") as file, naming(path.name):
        rows = read_table(file, ["file", "group"]).records()
        return {row["file"]: row["group"] for _, row in rows}


def _split(line: int, cell: str) -> Split:
    if cell.lower() not in SPLIT_WORDS:
        raise InvalidTableError(f"Line {line}: split is {cell!r}, not train, validation or test.")
    return SPLIT_WORDS[cell.lower()]


def _label(line: int, row: Mapping[str, str]) -> str:
    """Return what `detected` or `label` says, or else the name of the column that holds a 1."""
    detected = row.get("detected", "")
    if _NO.fullmatch(detected):
        return NO_CHAINSAW
    if _YES.fullmatch(detected):
        return label_for(row.get("label") or CHAINSAW)
    if "label" in row:
        labels = row["label"].splitlines()
    else:
        labels = [name for name in row if name not in _NOT_LABELS and _YES.fullmatch(row[name])]
    if len(labels) != 1:
        raise InvalidTableError(
            f"Line {line} needs one label: in `label`, or as a 1 in its column."
        )
    return label_for(labels[0])
