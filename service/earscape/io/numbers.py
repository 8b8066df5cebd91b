"""Columns of numbers from a table or an NPY file, in batches."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from tokenize import TokenError
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from earscape.errors import InvalidTableError
from earscape.io.cancellation import until_cancelled
from earscape.io.lines import BLANK
from earscape.io.tables import Table

_BATCH_CELLS = 200_000
_BATCH_BYTES = 1 << 20
_NO_VALUE = {"", "na", "nan"}


class Batch(NamedTuple):
    """Some rows, with NaN where a cell is empty."""

    places: Sequence[int]  # each row's line in a table, or its index in an array
    rows: NDArray[np.float64]  # (rows, columns)


def table_batches(table: Table, names: Sequence[str]) -> Iterator[Batch]:
    """Yield the named columns of a table.

    Raises:
        InvalidTableError: A row is too short or too long, or a cell is no number.
    """
    wanted = [table.columns.index(name.lower()) for name in names]
    lines = _filled_lines(table)
    while batch := dict(islice(lines, 1 + _BATCH_CELLS // len(table.columns))):
        rows = _parse_quickly(table.delimiter, list(batch.values()), wanted)
        if rows is None:
            rows = np.array([_parse_line(table, *line, wanted) for line in batch.items()])
        yield Batch(list(batch), rows)


def _filled_lines(table: Table) -> Iterator[tuple[int, str]]:
    for line, text in enumerate(table.lines, table.header_line + 1):
        if text.lstrip(BLANK):
            if text.count(table.delimiter) >= len(table.columns):
                table.cells(line, text)  # refuses a row whose cells have shifted
            yield line, text


def _parse_quickly(
    delimiter: str, lines: list[str], wanted: list[int]
) -> NDArray[np.float64] | None:
    """Parse lines with NumPy, or return None if they need a closer look."""
    if delimiter == ";":
        lines = [text.replace(",", ".") for text in lines]
    for texts in (lines, (_with_nan_where_empty(text, delimiter) for text in lines)):
        with suppress(ValueError):
            rows = np.loadtxt(
                texts, delimiter=delimiter, usecols=wanted, comments=None, quotechar='"', ndmin=2
            )
            # A stray quotation mark joins lines.
            return rows if len(rows) == len(lines) else None
    return None


def _with_nan_where_empty(text: str, delimiter: str) -> str:
    empty = delimiter * 2
    filled = f"{delimiter}nan{delimiter}"
    enclosed = delimiter + text.rstrip("\r\n") + delimiter
    return enclosed.replace(empty, filled).replace(empty, filled)[1:-1]  # matches cannot overlap


def _parse_line(table: Table, line: int, text: str, wanted: list[int]) -> list[float]:
    cells = [cell.strip() for cell in table.cells(line, text)]
    if len(cells) <= max(wanted):
        raise InvalidTableError(
            f"Line {line} has only {len(cells)} of the {len(table.columns)} cells; is it cut off?"
        )
    return [
        np.nan if cells[n].lower() in _NO_VALUE else table.number(line, table.columns[n], cells[n])
        for n in wanted
    ]


@dataclass(frozen=True)
class NpyFile:
    """An open NPY file whose header has been read."""

    file: BinaryIO
    start: int
    shape: tuple[int, ...]
    by_column: bool  # as pandas gives it
    dtype: np.dtype[Any]

    @property
    def fields(self) -> list[str]:
        """The names of its fields of numbers, if it is a list of records."""
        names = self.dtype.names if len(self.shape) == 1 else None
        return [name for name in names or () if self.dtype[name].kind in "fiub"]

    def batches(self, fields: Sequence[str] = ()) -> Iterator[Batch]:
        """Yield some fields of its records, or all the columns of a plain array.

        Raises:
            InvalidTableError: The file is cut off.
        """
        length = self.shape[0]
        width = self.shape[1] if len(self.shape) > 1 else 1
        if self.file.seek(0, io.SEEK_END) < self.start + length * width * self.dtype.itemsize:
            raise InvalidTableError("The NPY file is cut off; copy it again.")
        step = 1 + _BATCH_BYTES // (width * self.dtype.itemsize)
        for first in until_cancelled(range(0, length, step)):
            count = min(step, length - first)
            if fields:
                records = self._read(first, count)
                rows = np.column_stack([records[name] for name in fields])
            elif self.by_column:
                columns = [self._read(n * length + first, count) for n in range(width)]
                rows = np.column_stack(columns)
            else:
                rows = self._read(first * width, count * width).reshape(count, width)
            with np.errstate(invalid="ignore"):  # a signalling NaN
                doubles = rows.astype(np.float64)
            yield Batch(range(first, first + count), doubles)

    def _read(self, first: int, count: int) -> NDArray[Any]:
        self.file.seek(self.start + first * self.dtype.itemsize)
        return np.frombuffer(self.file.read(count * self.dtype.itemsize), self.dtype)


def open_npy(file: BinaryIO) -> NpyFile | None:
    """Read an NPY file's header, or return None for another kind of file.

    Raises:
        InvalidTableError: The header is damaged, or the file holds Python objects.
    """
    is_npy = file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX
    file.seek(0)
    if not is_npy:
        return None
    try:
        major, _ = npy.read_magic(file)
        read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
    except (ValueError, SyntaxError, TypeError, TokenError) as error:
        raise InvalidTableError("The NPY file's header is damaged; save it again.") from error
    if dtype.hasobject:
        raise InvalidTableError("The NPY file holds Python objects; save an array of numbers.")
    return NpyFile(file, file.tell(), shape, by_column, dtype)
