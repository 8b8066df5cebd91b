"""Seekable copies of what can only be read once."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, cast

from earscape.errors import OverloadedError
from earscape.io.cancellation import until_cancelled

PIECE_BYTES = 1 << 18
_IN_MEMORY_BYTES = 4 << 20


@contextmanager
def temporary_copy(pieces: Iterable[bytes]) -> Iterator[BinaryIO]:
    """Give a file that holds the pieces, in memory if it is small.

    Raises:
        OverloadedError: The temporary folder is full or cannot be written to.
    """
    copy = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 (closing can fail too)
    try:
        for piece in until_cancelled(pieces):
            try:
                copy.write(piece)
                copy.flush()
            except OSError as error:
                raise OverloadedError(
                    "The audio needs a temporary file, but the temporary folder is full or "
                    "read-only; try again later, or set TMPDIR to another."
                ) from error
        copy.seek(0)
        yield cast("BinaryIO", copy)
    finally:
        with suppress(OSError):
            copy.close()
