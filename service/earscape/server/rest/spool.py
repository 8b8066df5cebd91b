"""An upload's bytes, in memory while they are few and on the temporary disk after that."""

import logging
from contextlib import suppress
from io import BytesIO
from tempfile import TemporaryFile
from typing import BinaryIO

from earscape.errors import OverloadedError
from earscape.server.tickets import Ticket

_IN_MEMORY_BYTES = 2 << 20

_log = logging.getLogger("earscape")


class Spool:
    """A file without a name, whose size is charged to a ticket."""

    def __init__(self, ticket: Ticket) -> None:
        self._ticket = ticket
        self._file: BinaryIO = BytesIO()
        self._size = 0

    def write(self, piece: bytes) -> None:
        """Append bytes.

        Raises:
            OverloadedError: There is no room for them, for now.
        """
        self._size += len(piece)
        if self._size <= _IN_MEMORY_BYTES:
            self._ticket.hold(self._size)
            self._file.write(piece)
            return
        self._ticket.hold_disk(self._size)
        try:
            if isinstance(self._file, BytesIO):
                piece = self._file.getvalue() + piece
                self._file = TemporaryFile()  # noqa: SIM115 (see `close`)
                self._ticket.hold(0)
            self._file.write(piece)
            self._file.flush()
        except OSError as error:
            _log.error("The temporary disk takes no upload: %s", error.strerror)
            raise OverloadedError(
                "The server's temporary disk is full or read-only, so it takes uploads of up to "
                f"{_IN_MEMORY_BYTES >> 20} MiB only; try again later, or stream the audio."
            ) from error

    def rewound(self) -> BinaryIO:
        """Return the file, at its start."""
        self._file.seek(0)
        return self._file

    def close(self) -> None:
        """Free the file."""
        with suppress(OSError):  # on a full disk, closing fails once more to write the buffer
            self._file.close()
        self._ticket.hold_disk(0)
