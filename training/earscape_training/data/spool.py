"""Decoded audio kept on disk, so that memory does not grow with a data set."""

import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from earscape.audio.arrays import Floats

_SAMPLE_BYTES = 4


class Spool:
    """A temporary file of samples, deleted when nothing refers to it any more.

    It is read rather than mapped: mapped pages would count as the process's own memory.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._length = 0
        weakref.finalize(self, self._file.close)

    def add(self, blocks: Iterable[Floats]) -> "Spooled":
        """Append one recording, and return a handle on it."""
        start = self._length
        for block in blocks:  # which may be read from this very spool
            self._file.seek(self._length * _SAMPLE_BYTES)
            self._length += self._file.write(block.tobytes()) // _SAMPLE_BYTES
        return Spooled(self, start, self._length - start)

    def read(self, start: int, length: int) -> Floats:
        """Return `length` samples, from the one numbered `start`."""
        samples = np.empty(length, np.float32)
        self._file.seek(start * _SAMPLE_BYTES)
        self._file.readinto(samples.data)
        return samples


@dataclass(frozen=True)
class Spooled:
    """Samples in a spool. Slicing reads them."""

    spool: Spool
    start: int
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, part: slice) -> Floats:
        first, end, step = part.indices(self.length)
        return self.spool.read(self.start + first, max(0, end - first))[::step]

    def pieces(self, length: int) -> list["Spooled"]:
        """Cut into equal pieces of about a length, without reading."""
        bounds = np.linspace(0, self.length, 1 + max(1, round(self.length / length)), dtype=int)
        return [
            replace(self, start=self.start + first, length=size)
            for first, size in zip(bounds.tolist(), np.diff(bounds).tolist(), strict=False)
        ]
