"""Counts that the processes of one server share, so that limits hold for all of them together."""

import mmap
from enum import IntEnum, auto

_CELL_BYTES = 8


class Count(IntEnum):
    """A column of the scoreboard."""

    PID = 0
    TICKS = auto()  # rises while the process's event loop runs
    REQUESTS = auto()
    BUSY_THREADS = auto()
    STREAMS = auto()
    HELD_BYTES = auto()
    GROWN_BYTES = auto()
    DISK_BYTES = auto()
    # The energy sampler writes these.
    CPU_JOULES = auto()
    RAM_JOULES = auto()
    MEASURED_WATTS = auto()


_COLUMNS = len(Count)


class Scoreboard:
    """A table in shared memory. Each process writes its own row only, so there are no locks.

    Row 0 belongs to the first process: the supervisor, or the only one.
    """

    def __init__(self, rows: int = 1, row: int = 0, descriptor: int = -1) -> None:
        """Map the table from a file of `size(rows)` bytes, or by default from private memory."""
        self._cells = memoryview(mmap.mmap(descriptor, self.size(rows))).cast("d")
        self._start = row * _COLUMNS

    @staticmethod
    def size(rows: int) -> int:
        """Return the bytes that a table takes."""
        return rows * _COLUMNS * _CELL_BYTES

    def __getitem__(self, count: Count) -> float:
        return self._cells[self._start + count]

    def __setitem__(self, count: Count, value: float) -> None:
        self._cells[self._start + count] = value

    def column(self, count: Count) -> list[float]:
        """Return each process's value."""
        return list(self._cells[count::_COLUMNS])

    def total(self, count: Count) -> float:
        """Return the sum over all processes."""
        return sum(self._cells[count::_COLUMNS])

    def clear(self, row: int) -> None:
        """Give back all that a process held, once it has ended."""
        for count in Count:
            self._cells[row * _COLUMNS + count] = 0
