"""The threads that analyse whole recordings, for REST and gRPC alike."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from earscape.io.cancellation import abandoned
from earscape.server.scoreboard import Count, Scoreboard

_T = TypeVar("_T")
_NICENESS = 10


class Workers:
    """A bounded pool. NumPy, the decoders and ONNX Runtime release the GIL while they work."""

    def __init__(self, count: int, board: Scoreboard | None = None) -> None:
        self.count = count
        self._board = board or Scoreboard()
        self._free = asyncio.Semaphore(count)
        # Two pools, because a thread that has lowered its priority may not raise it again.
        self._pool = ThreadPoolExecutor(count, "earscape")
        self._low_priority_pool = ThreadPoolExecutor(count, "earscape-nice", _lower_priority)

    @property
    def busy(self) -> int:
        """How many threads are at work."""
        return int(self._board[Count.BUSY_THREADS])

    async def run(self, work: Callable[[], _T], low_priority: Callable[[], bool]) -> _T:
        """Run a function on a thread. If this call is cancelled, it stops within a block of audio.

        Args:
            work: The function.
            low_priority: Asked when a thread is free, whether the event loop should go first.
        """
        cancelled = threading.Event()

        def cancellable() -> _T:
            abandoned.set(cancelled)
            return work()

        async with self._free:
            pool = self._low_priority_pool if low_priority() else self._pool
            future = pool.submit(cancellable)
            self._board[Count.BUSY_THREADS] += 1
            try:
                return await asyncio.wrap_future(future)
            except asyncio.CancelledError:
                cancelled.set()
                # The caller is about to close the file that the thread is reading.
                await asyncio.gather(asyncio.wrap_future(future), return_exceptions=True)
                raise
            finally:
                self._board[Count.BUSY_THREADS] -= 1


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
        with suppress(OSError):
            os.nice(_NICENESS)
