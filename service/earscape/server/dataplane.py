"""Where every request and stream is checked, admitted and accounted for."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import TypeVar

from earscape.engine import Engine
from earscape.errors import OverloadedError
from earscape.observability.cores import usable_cores
from earscape.observability.energy import JOULES_PER_WH
from earscape.observability.metrics import Metrics
from earscape.server.in_flight import InFlight
from earscape.server.keys import Keys
from earscape.server.records import RequestRecord
from earscape.server.workers import Workers
from earscape.tasks.results import Result

_R = TypeVar("_R", bound=Result)
_T = TypeVar("_T")


class DataPlane:
    """All that the adapters share. It is used from the event loop only."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.settings = engine, engine.settings
        self.keys = Keys(self.settings)
        # Two spare threads, so that a short request need not wait for long ones to end.
        self.workers = Workers(self.settings.workers or usable_cores() + 2)
        self.draining = False
        self._requests, self._streams = InFlight(), InFlight()
        self.metrics = Metrics(engine.models)
        self.metrics.open_streams.set_function(lambda: len(self._streams))
        self.metrics.queue_depth.set_function(lambda: len(self._requests) - self.workers.busy)

    @property
    def ready(self) -> bool:
        """Whether a load balancer should send work here."""
        return not self.draining and self.engine.registry.serves_any

    @asynccontextmanager
    async def request(
        self, protocol: str, task: str, headers: Mapping[str, str], request_id: str
    ) -> AsyncIterator[RequestRecord]:
        """Admit a request, before any of its upload is read."""
        with RequestRecord(self.metrics, protocol, task, request_id) as record:
            self.keys.check(headers)
            if len(self._requests) >= self.workers.count + self.settings.max_queue:
                raise OverloadedError("The queue is full; try again shortly.")
            async with self._requests.entered():
                yield record

    @asynccontextmanager
    async def stream(
        self, protocol: str, headers: Mapping[str, str], request_id: str
    ) -> AsyncIterator[RequestRecord]:
        """Admit a live stream, before its config is read."""
        with RequestRecord(self.metrics, protocol, "live", request_id) as record:
            record.live = True
            self.keys.check(headers)
            if len(self._streams) >= self.settings.max_streams:
                raise OverloadedError(
                    f"This server has its limit of {self.settings.max_streams} live streams; "
                    "try again shortly, or raise EARSCAPE_MAX_STREAMS."
                )
            async with self._streams.entered():
                yield record

    async def answer(
        self, record: RequestRecord, task: Callable[[], _R], encode: Callable[[_R], _T]
    ) -> _T:
        """Run a task on a worker. A long timeline is slow to encode, so that happens there too."""

        def work() -> tuple[_R, _T]:
            result = task()
            return result, encode(result)

        result, encoded = await self.work(work)
        record.answered(result)
        return encoded

    async def work(self, work: Callable[[], _T]) -> _T:
        """Run anything on a worker, behind live streams if there are any."""
        return await self.workers.run(work, give_way=lambda: bool(self._streams))

    def count_energy(self, component: str, joules: float) -> None:
        """Take the sampler's report, from its thread."""
        self.metrics.process_energy.labels(component).inc(joules)
        kwh = joules / JOULES_PER_WH / 1000
        self.metrics.process_carbon.inc(kwh * self.engine.meter.grid_g_per_kwh)

    def drain(self) -> None:
        """End live streams now, since they can resume elsewhere, and let requests finish."""
        self.draining = True
        self._streams.close(0)
        self._requests.close(self.settings.drain_timeout_s)

    @property
    def idle(self) -> bool:
        """Whether nothing is in progress."""
        return not (self._requests or self._streams)
