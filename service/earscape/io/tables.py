"""Tables as spreadsheets and other tools save them."""

import csv
import gzip
import io
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from earscape.errors import InvalidTableError

GZIP_MAGIC = b"\x1f\x8b"

_MAX_LINES_ABOVE_HEADER = 20
_MAX_LINE_CHARACTERS = 100_000
_MAX_EMPTY_LINES = 2_000_000  # in a row; a spreadsheet can save a million
_BATCH_CELLS = 200_000


class MissingColumnsError(InvalidTableError):
    """No line near the top has all the columns that are needed."""

    def __init__(self, names: Sequence[str]) -> None:
        more = f" and {len(names) - 6} more" if len(names) > 6 else ""
        self.names = ", ".join(names[:6]) + more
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
        """Yield each row's line number, and its cells by column, without spaces around them."""
        reader = csv.reader(
            self.lines, delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        try:
            for row in reader:
                line, cells = self.header_line + reader.line_num, [cell.strip() for cell in row]
                if any(cells):
                    self._check_width(line, cells)
                    cells += [""] * len(self.columns)
                    yield line, dict(zip(self.columns, cells, strict=False))
        except csv.Error as error:
            line = self.header_line + reader.line_num
            raise InvalidTableError(f"Line {line}: {error}.") from error

    def numbers(self, names: Sequence[str]) -> Iterator[tuple[list[int], NDArray[np.float64]]]:
        """Yield batches of line numbers, and of the named columns as (rows, names)."""
        wanted = [self.columns.index(name.lower()) for name in names]
        parse = partial(
            np.loadtxt,
            delimiter=self.delimiter,
            usecols=wanted,
            comments=None,
            quotechar='"',
            ndmin=2,
        )
        rows = self._filled_lines()
        while batch := dict(islice(rows, 1 + _BATCH_CELLS // len(self.columns))):
            try:
                values = parse(batch.values())
            except ValueError:
                values = None
            if values is None or len(values) != len(batch) or not np.isfinite(values).all():
                raise self._first_fault(batch, wanted)
            yield list(batch), values

    def _filled_lines(self) -> Iterator[tuple[int, str]]:
        blank, last = self.delimiter + '" \r\n', self.header_line
        for line, text in enumerate(self.lines, self.header_line + 1):
            if text.strip(blank):
                if text.count(self.delimiter) >= len(self.columns):
                    self._check_width(line, _split(text, self.delimiter))
                last = line
                yield line, self._with_decimal_points(text)
            elif line - last > _MAX_EMPTY_LINES:
                raise InvalidTableError(f"The table has nothing but empty lines after line {last}.")

    def number(self, line: int, column: str, cell: str) -> float:
        """Read one cell as a finite number."""
        try:
            if np.isfinite(value := float(self._with_decimal_points(cell))):
                return value
        except ValueError:
            pass
        raise InvalidTableError(
            f"Line {line}: {column} is {cell[:40]!r}, which is not a finite number."
        )

    def _with_decimal_points(self, text: str) -> str:
        # Spreadsheets separate with semicolons exactly where the comma is the decimal mark.
        return text.replace(",", ".") if self.delimiter == ";" else text

    def _first_fault(self, batch: dict[int, str], wanted: list[int]) -> InvalidTableError:
        for line, text in batch.items():
            cells = _split(text, self.delimiter) + [""] * len(self.columns)
            for index in wanted:
                self.number(line, self.columns[index], cells[index])
        return InvalidTableError(
            f"Lines {min(batch)} to {max(batch)} have a stray quotation mark or an unusual number."
        )

    def _check_width(self, line: int, cells: list[str]) -> None:
        if any(map(str.strip, cells[len(self.columns) :])):
            raise InvalidTableError(
                f"Line {line} has {len(cells)} cells, but the header has {len(self.columns)}."
            )


def read_table(file: BinaryIO, required: Collection[str]) -> Table:
    """Find the header, which is the first line that has all `required` columns."""
    lines = _lines(file)
    missing = wanted = {name.lower() for name in required}
    for line, text in enumerate(islice(lines, _MAX_LINES_ABOVE_HEADER + 1), 1):
        for delimiter in ",;\t":
            spelled = [cell.strip() for cell in _split(text, delimiter)]
            columns = [name.lower() for name in spelled]
            missing = min(missing, wanted.difference(columns), key=len)
            if missing:
                continue
            if twice := [name for name, n in Counter(columns).items() if name and n > 1]:
                raise InvalidTableError(f"Line {line}: the column {twice[0]!r} appears twice.")
            return Table(columns, spelled, delimiter, line, lines)
    raise MissingColumnsError([name for name in required if name.lower() in missing])


def _split(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))


def _lines(file: BinaryIO) -> Iterator[str]:
    zipped = file.read(2) == GZIP_MAGIC
    file.seek(0)
    text = io.TextIOWrapper(gzip.open(file) if zipped else file, "utf-8-sig", newline="")  # noqa: SIM115
    try:
        while line := text.readline(_MAX_LINE_CHARACTERS):
            if len(line) == _MAX_LINE_CHARACTERS:
                raise InvalidTableError("This is not a table: one line is far too long.")
            yield line
    except UnicodeDecodeError as error:
        raise InvalidTableError("The table is not UTF-8 text; save it as CSV UTF-8.") from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InvalidTableError("The gzip file is cut off or damaged; copy it again.") from error
    finally:
        if not text.closed:
            text.detach()  # the file is the caller's to close
