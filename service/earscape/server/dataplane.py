"""Where every request and stream is checked, admitted and accounted for."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import TypeVar

from earscape.engine import Engine
from earscape.errors import EarscapeError, OverloadedError
from earscape.observability.cores import usable_cores
from earscape.observability.metrics import Metrics
from earscape.observability.traces import Tracer
from earscape.server import sizing
from earscape.server.exposition import Exposition
from earscape.server.in_flight import InFlight
from earscape.server.keys import Keys
from earscape.server.memory import MemoryGuard
from earscape.server.pacing import Pacer
from earscape.server.records import RequestRecord
from earscape.server.rollout import Rollout
from earscape.server.scoreboard import Count, Scoreboard
from earscape.server.series import LIVE, create_series
from earscape.server.stream_load import FEW_STREAMS, StreamLoad
from earscape.server.tickets import Ticket
from earscape.server.workers import Workers

_T = TypeVar("_T")
_TICK_S = 0.05


class DataPlane:
    """All that one process's adapters share. Apart from `refresh`, it is for the event loop only.

    Args:
        engine: Runs the tasks, and has the settings.
        board: This process's row of the scoreboard.
        processes: How many serve.
    """

    def __init__(self, engine: Engine, board: Scoreboard | None = None, processes: int = 1) -> None:
        self.engine = engine
        self.settings = settings = engine.settings
        self._board = board = board or Scoreboard()
        self.keys = Keys(settings)
        self.rollout = Rollout(engine.registry, settings)
        self.metrics = Metrics()
        self.exposition = Exposition(self.metrics, board, engine, processes)
        self.tracer = Tracer()
        self.draining = False
        self._workers = Workers(sizing.threads_per_process(settings, processes), board)
        self.memory = MemoryGuard(board, settings.max_bytes_in_flight)
        self.stream_load = StreamLoad(usable_cores() / processes)
        self.pacer = Pacer(lambda: bool(self._requests))
        self._requests = InFlight(
            board,
            Count.REQUESTS,
            sizing.worker_count(settings) + settings.max_queue,
            "The queue is full; try again shortly.",
            settings,
        )
        max_streams = sizing.stream_count(settings, processes)
        self._streams = InFlight(
            board,
            Count.STREAMS,
            max_streams,
            f"This server has its limit of {max_streams} live streams; "
            "try again shortly, or raise EARSCAPE_MAX_STREAMS.",
            settings,
        )
        self._create_series()

    @asynccontextmanager
    async def request(
        self, protocol: str, task: str, headers: Mapping[str, str], request_id: str
    ) -> AsyncIterator[Ticket]:
        """Admit a request, before any of its upload is read.

        Raises:
            UnauthorizedError: The headers hold no valid key or token.
            OverloadedError: The queue is full, or the server is stopping.
        """
        trace = self.tracer.start(headers)
        with RequestRecord(self.metrics, protocol, task, request_id, trace) as record:
            record.key = self.keys.check(headers)
            async with self._requests.admit(record) as ticket:
                yield ticket

    @asynccontextmanager
    async def stream(
        self, protocol: str, headers: Mapping[str, str], request_id: str
    ) -> AsyncIterator[Ticket]:
        """Admit a live stream, before its config is read. It raises as `request` does."""
        trace = self.tracer.start(headers)
        with RequestRecord(self.metrics, protocol, LIVE, request_id, trace) as record:
            record.live = True
            record.key = self.keys.check(headers)
            if not self.stream_load.has_room([ticket.record for ticket in self._streams]):
                raise OverloadedError("One more live stream would lag here; try again shortly.")
            async with self._streams.admit(record) as ticket:
                yield ticket

    async def work(self, ticket: Ticket, work: Callable[[], _T]) -> _T:
        """Run a request's work on a thread, behind live streams if there are many."""
        ticket.grow()
        # A low priority also gives way to every other program, which a few streams are not worth.
        return await self._workers.run(work, low_priority=lambda: len(self._streams) >= FEW_STREAMS)

    async def watch(self) -> None:
        """Keep measuring the event loop's lag and the memory, until cancelled."""
        while True:
            self._board[Count.TICKS] += 1
            due_s = time.monotonic() + _TICK_S
            await asyncio.sleep(_TICK_S)
            self.stream_load.observe_lag(time.monotonic() - due_s)
            self.memory.check(self._requests, self._streams)
            if watts := self._board.total(Count.MEASURED_WATTS):
                self.engine.meter.measured_watts = watts

    def refresh(self) -> bool:
        """Take up changes to the keys and the models, and return whether there were any."""
        changes = [self.keys.refresh(), self.engine.registry.refresh()]
        if any(changes):
            self._create_series()
        return any(changes)

    def why_not_ready(self) -> str | None:
        """Return why a load balancer should send no work here, or None if it should."""
        if self.draining:
            return "The server is stopping."
        for reference in self.settings.required_models:
            try:
                self.engine.registry.find(reference)
            except EarscapeError as error:  # its message lists models, and probes have no key
                return f"The required model {reference} is not served ({error.code})."
        return None if self.engine.registry.serves_any else "No model passed its checks."

    def end_streams(self) -> None:
        """Begin to drain. Live streams end now, since they can resume elsewhere."""
        self.draining = True
        self._streams.close(0)

    def end_requests(self) -> None:
        """Admit no more requests, and give those in progress `drain_timeout_s`."""
        self._requests.close(self.settings.drain_timeout_s)

    @property
    def idle(self) -> bool:
        """Whether nothing is in progress."""
        return not (self._requests or self._streams)

    def _create_series(self) -> None:
        create_series(self.metrics, self.settings, self.engine.models().models, self.keys.names)
