"""What one admitted request or stream holds of the server."""

import asyncio
import time

from earscape.errors import EarscapeError, OverloadedError
from earscape.server.records import RequestRecord
from earscape.server.scoreboard import Count, Scoreboard
from earscape.settings import Settings

# The limits on the number of requests and streams already bound what so little adds up to.
_NEVER_REFUSED_BYTES = 256 << 10


def out_of_memory() -> OverloadedError:
    """Return the refusal for a call that does not fit in `max_bytes_in_flight`."""
    return OverloadedError(
        "Other large calls are using the server's memory; try again shortly, "
        "or raise EARSCAPE_MAX_BYTES_IN_FLIGHT."
    )


class Ticket:
    """One call's share of memory and disk, and the means to end the call from outside.

    Attributes:
        record: The call's metrics and log line.
        evicted_for: The error that the call ends with if its time runs out.
        growing_since_s: When it began to take memory of unknown size, if it is doing so.
    """

    def __init__(
        self, record: RequestRecord, deadline: asyncio.Timeout, board: Scoreboard, limits: Settings
    ) -> None:
        self.record = record
        self.evicted_for: EarscapeError | None = None
        self.growing_since_s: float | None = None
        self._deadline = deadline
        self._board = board
        self._limits = limits
        self._held_bytes = 0
        self._disk_bytes = 0

    def evict(self, error: EarscapeError, after_s: float = 0) -> None:
        """End the call with an error, unless it ends or is evicted sooner."""
        at_s = asyncio.get_running_loop().time() + after_s
        earlier_s = self._deadline.when()
        if not self._deadline.expired() and (earlier_s is None or at_s < earlier_s):
            self.evicted_for = error
            self._deadline.reschedule(at_s)

    def grow(self) -> None:
        """Begin a step whose memory is not known in advance, which `MemoryGuard` then watches."""
        self.growing_since_s = time.monotonic()

    def hold(self, size: int) -> None:
        """Say how many bytes the call now has in memory, and end any growing step.

        Raises:
            OverloadedError: They do not fit beside those of other calls.
        """
        self.growing_since_s = None
        more = size - self._held_bytes
        self._held_bytes = size
        self._board[Count.HELD_BYTES] += more
        grows = more > 0 and size > _NEVER_REFUSED_BYTES
        if grows and self._exceeds(Count.HELD_BYTES, size, self._limits.max_bytes_in_flight):
            raise out_of_memory()

    def hold_disk(self, size: int) -> None:
        """Say how many bytes the call now has on the temporary disk.

        Raises:
            OverloadedError: They do not fit beside those of other calls.
        """
        self._board[Count.DISK_BYTES] += size - self._disk_bytes
        self._disk_bytes = size
        if size and self._exceeds(Count.DISK_BYTES, size, self._limits.max_disk_bytes_in_flight):
            raise OverloadedError(
                "Other large uploads are using the server's temporary disk; try again shortly, "
                "or raise EARSCAPE_MAX_DISK_BYTES_IN_FLIGHT."
            )

    def _exceeds(self, count: Count, own: int, limit: int) -> bool:
        # The only large call always fits, or no retry could ever succeed.
        total = self._board.total(count)
        return total > limit and total - own > min(limit / 8, own)
