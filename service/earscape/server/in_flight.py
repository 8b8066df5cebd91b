"""The requests or streams that are in progress."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager

from earscape.errors import OverloadedError, ShuttingDownError
from earscape.server.records import RequestRecord
from earscape.server.scoreboard import Count, Scoreboard
from earscape.server.tickets import Ticket
from earscape.settings import Settings


class InFlight:
    """Admits calls up to a limit for the whole server, and holds this process's tickets."""

    def __init__(
        self, board: Scoreboard, count: Count, limit: int, refusal: str, settings: Settings
    ) -> None:
        self._board = board
        self._count = count
        self._limit = limit
        self._refusal = refusal
        self._settings = settings
        self._tickets: set[Ticket] = set()
        self._closed = False

    def __len__(self) -> int:
        return len(self._tickets)

    def __iter__(self) -> Iterator[Ticket]:
        return iter(self._tickets)

    @asynccontextmanager
    async def admit(self, record: RequestRecord) -> AsyncIterator[Ticket]:
        """Give a ticket for the length of a block.

        Raises:
            OverloadedError: The limit is reached, or the server is stopping.
            EarscapeError: Whatever the ticket was evicted for.
        """
        if self._closed:
            raise ShuttingDownError
        deadline = asyncio.timeout(None)
        ticket = Ticket(record, deadline, self._board, self._settings)
        # Counting before looking keeps two processes from both taking the last place.
        self._board[self._count] += 1
        try:
            if self._board.total(self._count) > self._limit:
                raise OverloadedError(self._refusal)
            async with deadline:
                self._tickets.add(ticket)
                yield ticket
        except TimeoutError as error:
            if ticket.evicted_for and deadline.expired():
                raise ticket.evicted_for from error
            raise
        finally:
            self._tickets.discard(ticket)
            self._board[self._count] -= 1
            ticket.hold(0)
            ticket.hold_disk(0)

    def close(self, after_s: float) -> None:
        """Admit no more, and give those in progress some time to finish."""
        self._closed = True
        for ticket in self._tickets:
            ticket.evict(ShuttingDownError(), after_s)
