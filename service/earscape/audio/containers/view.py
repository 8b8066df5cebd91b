"""A range of a file's bytes."""

import os
import re
from itertools import repeat
from typing import BinaryIO, Self

from earscape.io.cancellation import until_cancelled

_SCAN_BYTES = 1 << 20
_LONGEST_MATCH = 128


class FileView:
    """A range of a file's bytes, with offsets counted from its start.

    It is also a file for the decoding libraries. It has no name, because they would trust its
    extension.
    """

    def __init__(self, file: BinaryIO, start: int, size: int) -> None:
        self._file = file
        self._start = start
        self._position = 0
        self.size = size

    @classmethod
    def of(cls, file: BinaryIO) -> Self:
        """View the whole of a seekable file."""
        file.seek(0, os.SEEK_END)
        return cls(file, 0, file.tell())

    def between(self, start: int, end: int) -> "FileView":
        """View a part of this range."""
        return FileView(self._file, self._start + start, max(0, min(end, self.size) - start))

    def at(self, offset: int, count: int) -> bytes:
        """Return `count` bytes, or as many of them as are within the range."""
        if offset >= self.size:
            return b""
        self._file.seek(self._start + offset)
        return self._file.read(min(count, self.size - offset))

    def find(self, pattern: re.Pattern[bytes], start: int) -> int:
        """Return where a short pattern next occurs, or the size if it does not."""
        # The reads grow, so that a match nearby is found without reading far past it.
        count = 4096
        for _ in until_cancelled(repeat(None)):
            if start >= self.size:
                break
            if match := pattern.search(self.at(start, count + _LONGEST_MATCH)):
                return start + match.start()
            start += count
            count = min(2 * count, _SCAN_BYTES)
        return self.size

    def end_of_content(self) -> int:
        """Return the size without any zeros at the end."""
        if self.at(max(0, self.size - 1), 1) != b"\0":
            return self.size
        step = _SCAN_BYTES // 16
        zeros = bytes(step)
        for end in until_cancelled(range(self.size, 0, -step)):
            start = max(0, end - step)
            piece = self.at(start, end - start)
            if not zeros.startswith(piece):
                return start + len(piece.rstrip(b"\0"))
        return 0

    def read(self, count: int) -> bytes:
        """Read on from the present position."""
        data = self.at(self._position, count)
        self._position += len(data)
        return data

    def tell(self) -> int:
        """Return the present position."""
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Move, or go to the end: raising inside a library's callback prints a traceback."""
        origin = {os.SEEK_CUR: self._position, os.SEEK_END: self.size}.get(whence, 0)
        self._position = origin + offset if 0 <= origin + offset < 2**62 else self.size
        return self._position
