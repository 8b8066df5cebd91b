"""Recordings that were compressed with gzip."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from earscape.audio.containers.signatures import GZIP
from earscape.audio.containers.view import FileView
from earscape.audio.limits import check_inflated
from earscape.audio.temporary import PIECE_BYTES, temporary_copy
from earscape.errors import DamagedAudioError
from earscape.io.cancellation import until_cancelled

_GZIP_HEADER_BYTES = 4096  # with room for a name and a comment


def peek(file: BinaryIO, count: int) -> bytes:
    """Return the first bytes of a file, or of its content if it is gzipped, and rewind it."""
    head = file.read(count + _GZIP_HEADER_BYTES)
    file.seek(0)
    if not GZIP.match(head):
        return head[:count]
    try:
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(head, count)
    except zlib.error:
        return head[:count]


@contextmanager
def inflated(view: FileView) -> Iterator[FileView]:
    """Give a file's content if it is gzipped, and otherwise the file itself.

    Raises:
        DamagedAudioError: The gzip file is cut off or corrupt.
        LimitExceededError: It holds far more than a recording of its size could.
        OverloadedError: There is no room for a temporary file.
    """
    if not GZIP.match(view.at(0, 10)):
        yield view
        return
    # Python skips padding a byte at a time. The last 8 bytes of the file itself may be zeros.
    with temporary_copy(_inflate(view.between(0, view.end_of_content() + 16))) as copy:
        yield FileView.of(copy)


class _Cancellable:
    """Reads a view until the task is abandoned, even while nothing is being inflated."""

    def __init__(self, view: FileView) -> None:
        self._view = view
        self.seek = view.seek

    def read(self, count: int) -> bytes:
        return self._view.read(next(until_cancelled([count])))


def _inflate(view: FileView) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=_Cancellable(view), mode="rb") as file:
            while piece := file.read(PIECE_BYTES):
                check_inflated(view.size, file.tell())
                yield piece
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DamagedAudioError("The gzip file is cut off or damaged; send it again.") from error
