"""The part of the memory budget that cannot be counted in advance.

gRPC and WebSockets tell a message's size only once all of it is in memory, and the size of a
result is known only once it is made. So the guard watches the process's resident memory: what it
has gained since the oldest such step began, beyond the bytes that tickets hold, is their growth.
"""

import ctypes
import gc
import math
import platform
import time
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable

import psutil

from earscape.server.intake import Intake
from earscape.server.scoreboard import Count, Scoreboard
from earscape.server.tickets import Ticket, out_of_memory

_STEP_BYTES = 8 << 20
_COLLECT_BYTES = 100 << 20
_HISTORY = 1200  # a minute of checks
# An ordinary request, or the wait for a stream's next chunk, is over sooner.
_REQUEST_GRACE_S = 0.1
_STREAM_GRACE_S = 0.25


class MemoryGuard:
    """Evicts growing calls, the newest first, while the server is over its budget and rising.

    Attributes:
        intake: Where a gRPC call waits before it reads its first large message.
    """

    def __init__(self, board: Scoreboard, budget_bytes: int) -> None:
        self.intake = Intake()
        self._board = board
        self._budget_bytes = budget_bytes
        self._process = psutil.Process()
        self._glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
        self._history: deque[tuple[float, float]] = deque(maxlen=_HISTORY)  # (time, unheld bytes)
        self._resident_bytes = 0
        self._held_bytes = 0.0
        self._tolerated_bytes = 0
        self._collected_bytes = math.inf

    def check(self, requests: Iterable[Ticket], streams: Iterable[Ticket]) -> None:
        """Measure the growth, and act on it. Call this many times a second."""
        resident = self._measure()
        now_s = time.monotonic()
        unheld = resident - self._held_bytes
        self._history.append((now_s, unheld))
        slow_requests = _growing_before(requests, now_s - _REQUEST_GRACE_S)
        slow_streams = _growing_before(streams, now_s - _STREAM_GRACE_S)
        since_s = min((at_s for at_s, _ in slow_requests + slow_streams), default=now_s)
        self._board[Count.GROWN_BYTES] = max(0, unheld - self._unheld_at(since_s))

        used = self._board.total(Count.HELD_BYTES) + self._board.total(Count.GROWN_BYTES)
        if used <= self._budget_bytes or resident < self._tolerated_bytes:
            self._tolerated_bytes = resident
        elif resident > self._tolerated_bytes + _STEP_BYTES:
            self._tolerated_bytes = resident
            # The newer half of the requests goes. The oldest stays, so that one always finishes.
            newer = slow_requests[(len(slow_requests) + 1) // 2 :]
            for _, ticket in newer or slow_streams:
                ticket.evict(out_of_memory())

    def _measure(self) -> int:
        """Return the resident bytes, and tell the intake whether they have been steady."""
        resident = self._process.memory_info().rss
        held = self._board[Count.HELD_BYTES]
        calm = max(abs(resident - self._resident_bytes), abs(held - self._held_bytes)) < _STEP_BYTES
        self.intake.adjust(calm=calm)
        if not calm:
            self._release(resident - held)
            resident = self._process.memory_info().rss
        self._resident_bytes = resident
        self._held_bytes = held
        return resident

    def _release(self, unheld: float) -> None:
        self._collected_bytes = min(self._collected_bytes, unheld)
        if unheld > self._collected_bytes + _COLLECT_BYTES:
            gc.collect()  # gRPC leaves a message whose read was cancelled in a cycle
            self._collected_bytes = unheld
        if self._glibc:  # it keeps what gRPC's threads have freed, where no other can use it
            self._glibc.malloc_trim(0)

    def _unheld_at(self, at_s: float) -> float:
        index = bisect_right(self._history, at_s, key=lambda entry: entry[0])
        return self._history[max(0, index - 1)][1]


def _growing_before(tickets: Iterable[Ticket], before_s: float) -> list[tuple[float, Ticket]]:
    """Return the tickets that began to grow before a time, with their times, the oldest first."""
    growing = [
        (since_s, ticket)
        for ticket in tickets
        if (since_s := ticket.growing_since_s) and since_s < before_s and not ticket.evicted_for
    ]
    return sorted(growing, key=lambda pair: pair[0])
