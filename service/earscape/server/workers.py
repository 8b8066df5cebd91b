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

_T = TypeVar("_T")
_NICENESS = 10


class Workers:
    """A bounded pool. NumPy, the decoders and ONNX Runtime release the GIL while they work."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.busy = 0
        """How many threads are at work."""
        self._turns = asyncio.Semaphore(count)
        # Two pools, because a thread that has lowered its priority may not raise it again.
        self._pool = ThreadPoolExecutor(count, "earscape")
        self._polite_pool = ThreadPoolExecutor(count, "earscape-polite", initializer=_give_way)

    async def run(self, work: Callable[[], _T], give_way: Callable[[], bool]) -> _T:
        """Return the work's result. If this call is cancelled, the work stops within a block."""
        signal = threading.Event()

        def watched() -> _T:
            abandoned.set(signal)
            return work()

        async with self._turns:
            future = (self._polite_pool if give_way() else self._pool).submit(watched)
            self.busy += 1
            try:
                return await asyncio.wrap_future(future)
            except asyncio.CancelledError:
                signal.set()
                # The caller is about to close the file that the thread is reading.
                await asyncio.gather(asyncio.wrap_future(future), return_exceptions=True)
                raise
            finally:
                self.busy -= 1


def _give_way() -> None:
    """Let the event loop, and so live streams, go first on a busy core."""
    if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
        with suppress(OSError):
            os.nice(_NICENESS)
