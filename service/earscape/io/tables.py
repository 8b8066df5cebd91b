"""Tables as spreadsheets and other tools save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from earscape.errors import InvalidTableError
from earscape.io.lines import read_lines, refuse_padding
from earscape.io.names import normalise_name
from earscape.io.safe_text import printable

_MAX_LINES_ABOVE_HEADER = 20
_MAX_RECORDS = 2_000_000
_WORD_BREAK = re.compile(r"[\s_()\uff08\uff09-]")
_GROUPED = re.compile(r"[-+]?\d{1,3}([,. \xa0])\d{3}(\1\d{3})*(?!\1)[.,]\d+")  # 1,200.5 or 1 200,5
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class MissingColumnsError(InvalidTableError):
    """No line near the top has all the columns that are needed."""

    def __init__(self, names: Sequence[str]) -> None:
        more = f" and {len(names) - 6} more" if len(names) > 6 else ""
        self.names = printable(", ".join(names[:6])) + more
        super().__init__(f"The table's header lacks {self.names}.")


@dataclass(frozen=True)
class Table:
    """A header, and the lines beneath it, which can be read once."""

    columns: list[str]  # in lower case
    spelled: list[str]  # as the file has them
    delimiter: str
    header_line: int
    lines: Iterator[str]

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each row's line number, and its normalised cells by column.

        Raises:
            InvalidTableError: A row is malformed, or there are over two million.
        """
        reader = csv.reader(
            self.lines, delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        named = [(index, name) for index, name in enumerate(self.columns) if name]
        try:
            for count, row in enumerate(filter(any, reader)):
                line = self.header_line + reader.line_num
                if count == _MAX_RECORDS:
                    raise InvalidTableError(f"The table has over {_MAX_RECORDS:,} rows; split it.")
                self._check_width(line, row)
                row.extend([""] * (len(self.columns) - len(row)))
                cells = {name: normalise_name(row[index]) for index, name in named}
                if any(cells.values()):
                    yield line, cells
        except csv.Error as error:
            line = self.header_line + reader.line_num
            raise InvalidTableError(f"Line {line}: {error}.") from error

    def cells(self, line: int, text: str) -> list[str]:
        """Split one line.

        Raises:
            InvalidTableError: It has more cells than the header.
        """
        cells = _split(text, self.delimiter)
        self._check_width(line, cells)
        return cells

    def number(self, line: int, column: str, cell: str) -> float:
        """Read one cell as a finite number, with a decimal point or comma.

        Raises:
            InvalidTableError: It is no such number, or its comma might separate thousands.
        """
        # Spreadsheets separate with semicolons exactly where the comma is the decimal mark.
        if self.delimiter != ";" and _THOUSANDS.fullmatch(cell):
            fault = "whose comma may separate thousands or decimals; use a decimal point"
        else:
            fault = "which is not a finite number"
            grouped = _GROUPED.fullmatch(cell)
            digits = cell.replace(grouped[1], "") if grouped else cell
            with suppress(ValueError):
                value = float(digits.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
                if math.isfinite(value):
                    return value
        raise InvalidTableError(f"Line {line}: {printable(column)} is {cell[:40]!r}, {fault}.")

    def _check_width(self, line: int, cells: list[str]) -> None:
        if "".join(cells[len(self.columns) :]).strip():
            raise InvalidTableError(
                f"Line {line} has {len(cells)} cells, but the header has {len(self.columns)}."
            )


def read_table(file: BinaryIO, required: Collection[str], aliases: Mapping[str, str] = {}) -> Table:
    """Find a table's header, which is the first line that has all `required` columns.

    Args:
        file: Text with commas, semicolons or tabs, which may be gzipped.
        required: Column names. Letter case and what is between their words do not matter.
        aliases: Other names in lower case, each with the column that it stands for if that is
            absent. The first one present wins.

    Raises:
        MissingColumnsError: No line near the top has all the columns.
        InvalidTableError: The file is not a table, or a column appears twice.
    """
    lines = read_lines(file)
    wanted = {name.lower() for name in required}
    fewest_missing = wanted
    aliases = {**{name: name for name in sorted(wanted)}, **aliases}
    for line, text in enumerate(islice(lines, _MAX_LINES_ABOVE_HEADER + 1), 1):
        for delimiter in sorted(",;\t", key=text.count, reverse=True):
            spelled = [normalise_name(cell) for cell in _split(text, delimiter)]
            columns = _renamed([name.lower() for name in spelled], aliases)
            if missing := wanted.difference(columns):
                fewest_missing = min(fewest_missing, missing, key=len)
                continue
            counts = Counter(filter(None, columns))
            if twice := [name for name, count in counts.items() if count > 1]:
                raise InvalidTableError(f"Line {line}: the column {twice[0]!r} appears twice.")
            return Table(columns, spelled, delimiter, line, refuse_padding(lines, len(counts)))
    raise MissingColumnsError([name for name in required if name.lower() in fewest_missing])


def _renamed(columns: list[str], aliases: Mapping[str, str]) -> list[str]:
    """Give columns the names that they stand for, whatever is between their words."""
    keys = [_WORD_BREAK.sub("", column) for column in columns]
    for alias, name in aliases.items():
        key = _WORD_BREAK.sub("", alias)
        if name not in columns and key in keys and columns[keys.index(key)] not in aliases.values():
            columns[keys.index(key)] = name
    return columns


def _split(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
