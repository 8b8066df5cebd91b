"""Fair shares of the event loop, for streams that send faster than real time."""

import asyncio
import time
from collections.abc import Callable

_TURN_S = 0.001
_PAUSE_S = 0.004


class Pacer:
    """Makes a stream pause after each turn of unbroken work.

    A message that has already arrived is received without yielding to the event loop, so a fast
    stream would keep the loop, and with it Python's lock, from every other stream and request.
    """

    def __init__(self, requests_waiting: Callable[[], bool]) -> None:
        self._requests_waiting = requests_waiting
        self._paused = 0

    @staticmethod
    def is_due(turn_started_s: float) -> bool:
        """Return whether a turn, timed by `time.monotonic`, is over."""
        return time.monotonic() - turn_started_s > _TURN_S

    async def pause(self) -> None:
        """Let other streams run, and leave Python's lock to the threads of any requests."""
        self._paused += 1
        try:
            # The more streams are paced, the longer each waits, or they would fill the gaps.
            await asyncio.sleep(_PAUSE_S * min(self._paused, 8) if self._requests_waiting() else 0)
        finally:
            self._paused -= 1
