"""Fair shares of the event loop, for streams that send faster than real time."""

import asyncio
import time
from collections.abc import Callable

_TURN_S = 0.001
_PAUSE_S = 0.004
_SHORTEST_CHUNK_S = 0.005  # more messages than such chunks would make are a flood too
_HEAD_START_S = 2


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

    async def pause(self, audio_s: float, messages: int, elapsed_s: float) -> None:
        """Let other streams run, and leave Python's lock to the threads of any requests.

        A stream that is only catching up after a delay goes on at once, or it would stay behind.

        Args:
            audio_s: What the stream has sent so far.
            messages: How many it has carried.
            elapsed_s: How long it has been open.
        """
        is_fast = max(audio_s, messages * _SHORTEST_CHUNK_S) > elapsed_s + _HEAD_START_S
        if not (is_fast and self._requests_waiting()):
            await asyncio.sleep(0)
            return
        self._paused += 1
        try:
            # The more streams are paced, the longer each waits, or they would fill the gaps.
            await asyncio.sleep(_PAUSE_S * min(self._paused, 8))
        finally:
            self._paused -= 1
