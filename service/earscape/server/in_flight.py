"""Admission that a shutdown can withdraw."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from earscape.errors import ShuttingDownError


class InFlight:
    """Counts who is inside, and can turn them all out."""

    def __init__(self) -> None:
        self._inside: set[asyncio.Timeout] = set()
        self._closed = False

    def __len__(self) -> int:
        return len(self._inside)

    @asynccontextmanager
    async def entered(self) -> AsyncIterator[None]:
        """Run a block, which ends with a retryable error if the gate closes first."""
        if self._closed:
            raise ShuttingDownError
        try:
            async with asyncio.timeout(None) as limit:
                self._inside.add(limit)
                try:
                    yield
                finally:
                    self._inside.discard(limit)
        except TimeoutError as error:
            raise ShuttingDownError from error

    def close(self, after_s: float) -> None:
        """Admit nobody else, and give those inside some time to finish."""
        self._closed, closes_at = True, asyncio.get_running_loop().time() + after_s
        for limit in self._inside:
            limit.reschedule(closes_at)
