"""The lines of a table, plain or gzipped, read within bounds."""

import gzip
import io
import zlib
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from earscape.errors import InvalidTableError
from earscape.io.cancellation import until_cancelled

GZIP_MAGIC = b"\x1f\x8b"
BLANK = ',;\t" \xa0\r\n'
"""The characters of a row with nothing in it."""

_MAX_LINE_CHARACTERS = 100_000
_MAX_EMPTY_LINES = 1_100_000  # a spreadsheet can save a million
_EMPTY_LINES_PER_ROW = 3
_MAX_PADDING_CHARACTERS = 64_000_000
_CHARACTERS_PER_CELL = 40
_CHARACTERS_PER_ROW = 1000  # for paths and notes


def read_lines(file: BinaryIO) -> Iterator[str]:
    """Yield a file's lines of UTF-8 text, with their endings. The file stays open.

    Raises:
        InvalidTableError: It is not UTF-8, a line is too long, or the gzip is damaged.
        CancelledError: The request was abandoned.
    """
    zipped = file.read(2) == GZIP_MAGIC
    file.seek(0)
    text = io.TextIOWrapper(gzip.open(file) if zipped else file, "utf-8-sig", newline="")  # noqa: SIM115
    try:
        for line in until_cancelled(iter(partial(text.readline, _MAX_LINE_CHARACTERS), "")):
            if len(line) == _MAX_LINE_CHARACTERS:
                raise InvalidTableError("This is not a table: one line is far too long.")
            yield line
    except UnicodeDecodeError as error:
        raise InvalidTableError("The table is not UTF-8 text; save it as CSV UTF-8.") from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InvalidTableError("The gzip file is cut off or damaged; copy it again.") from error
    finally:
        if not text.closed:
            text.detach()


def refuse_padding(lines: Iterator[str], columns: int) -> Iterator[str]:
    """Pass lines on, as long as their number and size are in proportion to the rows among them.

    A megabyte of gzip can hold a gigabyte of nothing. So a table starts with an allowance of empty
    lines and of characters, and each row adds what a real row might need.

    Raises:
        InvalidTableError: An allowance has run out.
    """
    spare_lines = _MAX_EMPTY_LINES
    spare_characters = _MAX_PADDING_CHARACTERS
    row_characters = _CHARACTERS_PER_ROW + _CHARACTERS_PER_CELL * columns
    for line in lines:
        spare_characters -= len(line)
        if line.lstrip(BLANK):
            spare_lines += _EMPTY_LINES_PER_ROW
            spare_characters += row_characters
        else:
            spare_lines -= 1
        if spare_lines < 0 or spare_characters < 0:
            raise InvalidTableError("The table is mostly empty lines or padding; remove them.")
        yield line
