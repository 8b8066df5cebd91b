"""Feeding a file to FFmpeg, and stopping it when it reads on without finding audio."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from threading import Lock

from earscape.audio.containers.view import FileView
from earscape.errors import DamagedAudioError
from earscape.io.cancellation import abandoned

# FFmpeg's parsers keep all that they read until they find a frame. The index of two days of AAC
# fits in this, and so does cover art.
_MAX_BARREN_BYTES = 48 << 20
_BARREN_BYTES_IN_TURN = 1 << 18
# PyAV lets go of the GIL several times a packet. Threads that decode at once hand it back and
# forth so often that together they are half as fast as one, so they take turns, a block each.
_ONE_DECODER = Lock()


class Feeder:
    """A file for FFmpeg, which ends early if the task is abandoned or the bytes are barren.

    An exception in `read` would print a traceback, so it is kept until FFmpeg has returned.
    """

    def __init__(self, view: FileView) -> None:
        self._view = view
        self._abandoned = abandoned.get()
        self._error: BaseException | None = None
        self._has_turn = False
        self.seek = view.seek
        self.tell = view.tell
        self.barren_bytes = 0
        """What has been read since the last packet. Whoever gets a packet sets it to 0."""

    def read(self, count: int) -> bytes:
        """Read on from the present position."""
        if self._abandoned and self._abandoned.is_set():
            self._error = CancelledError()
        elif self.barren_bytes > _MAX_BARREN_BYTES:
            self._error = DamagedAudioError(
                f"The file has more than {_MAX_BARREN_BYTES >> 20} MiB in a row that are not "
                "audio, so it is damaged; export it again."
            )
        if self._error:
            return b""
        if self.barren_bytes > _BARREN_BYTES_IN_TURN:
            self._end_turn()
        try:
            data = self._view.read(count)
        except OSError as error:
            self._error = error
            return b""
        self.barren_bytes += len(data)
        return data

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Call FFmpeg, and raise the reason if the file was ended early."""
        try:
            yield
        finally:
            self._end_turn()
            if self._error:
                raise self._error

    def wait_for_turn(self) -> None:
        """Wait until no other thread is decoding. The turn ends with `checked`."""
        self._has_turn = _ONE_DECODER.acquire()

    def _end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            _ONE_DECODER.release()
