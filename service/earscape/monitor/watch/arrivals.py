"""Noticing the files that arrive in a folder, once they are whole."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from earscape.io.folders import recordings_in

# A recorder that lost power leaves a header that will never be right.
_UNFINISHED_WAIT_S = 120


class Arrivals:
    """Lists a folder again and again, which also works on network disks, where events do not.

    Args:
        folder: Where to look, at any depth.
        settle_s: For how long a file must not change.
        is_wanted: Asked once about each new or changed file.
    """

    def __init__(self, folder: Path, settle_s: float, is_wanted: Callable[[Path], bool]) -> None:
        self._folder = folder
        self._settle_s = settle_s
        self._is_wanted = is_wanted
        self._handled: set[int] = set()  # a hash for each file, as long as it is in the folder
        self._settling: dict[int, float] = {}  # since when

    def scan(self) -> list[Path]:
        """Return the files that have become whole. One comes again only if it changes.

        Raises:
            OSError: A folder cannot be listed.
        """
        now = time.monotonic()
        handled = set()
        settling = {}
        whole = []
        for path in recordings_in(self._folder):
            with suppress(OSError):  # it has just been renamed
                status = path.stat()
                key = hash((str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
                since = self._settling.get(key)
                if key in self._handled or (since is None and not self._is_wanted(path)):
                    handled.add(key)
                elif since is not None and now - since >= self._wait_s(path):
                    handled.add(key)
                    whole.append(path)
                else:
                    settling[key] = now if since is None else since
        self._handled = handled
        self._settling = settling
        return whole

    def forget(self) -> None:
        """Ask about every file again, since some that were returned could not be stored."""
        self._handled.clear()

    def _wait_s(self, path: Path) -> float:
        return self._settle_s + _UNFINISHED_WAIT_S * _looks_unfinished(path)


def _looks_unfinished(path: Path) -> bool:
    """Tell whether a file is locked, empty, or a WAV whose header has no length or too much."""
    head = b""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(8)
    if not head.startswith(b"RIFF"):
        return not head
    claimed = int.from_bytes(head[4:], "little")
    # Some recorders count the 8 bytes before the length in it.
    return claimed <= 36 or claimed > path.stat().st_size
