"""Turns for reading gRPC messages whose size is unknown."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_MIN_TURNS = 2


class Intake:
    """Keeps a burst of large messages from filling the memory faster than it can be watched.

    gRPC's own threads receive a message as soon as it is asked for, at gigabytes a second on a
    fast link. So only a few reads begin at once. A read that is still waiting at a calm moment is
    a slow client's, and no danger: it gives up its turn, and the number of turns follows such
    demand upwards.
    """

    def __init__(self) -> None:
        self._turns = _MIN_TURNS
        self._reading: set[asyncio.Future[None]] = set()
        self._waiting: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wait until a read may begin."""
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._grant()
        try:
            await turn
            yield
        finally:
            self._reading.discard(turn)
            self._grant()

    def adjust(self, *, calm: bool) -> None:
        """Take note of whether the memory has been steady since the last call."""
        if calm:
            self._turns = max(_MIN_TURNS, 2 * len(self._reading))
            self._reading.clear()
            self._grant()
        else:
            self._turns = _MIN_TURNS

    def _grant(self) -> None:
        while self._waiting and len(self._reading) < self._turns:
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._reading.add(turn)
                turn.set_result(None)
