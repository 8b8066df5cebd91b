"""A file as the decoding libraries should see it."""

import os
from typing import BinaryIO


class Anonymous:
    """Hides the file's name, because both libraries would trust its extension."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.read, self.tell = file.read, file.tell

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Move, or go to the end: raising inside a library's callback prints a traceback."""
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return self._file.seek(0, os.SEEK_END)
