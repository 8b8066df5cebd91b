"""One serving process: REST and gRPC on one event loop."""

import asyncio
import gc
import logging
import os
import signal
from collections.abc import Callable
from contextlib import suppress

from earscape.engine import Engine
from earscape.models.catalogue import ModelInfo
from earscape.server.dataplane import DataPlane
from earscape.server.grpc.server import RpcServer
from earscape.server.ports import Ports
from earscape.server.rest.server import HttpServer
from earscape.server.scoreboard import Count, Scoreboard
from earscape.settings import Settings

_REFRESH_S = 1
_LAME_DUCK_S = 1  # for requests that were on their way when the ports closed
_FLUSH_S = 2  # for answers that are on their way when the work has ended

_log = logging.getLogger("earscape")


class ServingProcess:
    """Serves on the given ports, and follows changes to the models and the keys."""

    def __init__(
        self,
        settings: Settings,
        ports: Ports,
        board: Scoreboard,
        processes: int = 1,
        *,
        logs_models: bool = True,
    ) -> None:
        board[Count.PID] = os.getpid()
        self._ports = ports
        engine = Engine(settings)
        self._plane = DataPlane(engine, board, processes)
        self._http = HttpServer(self._plane, ports)
        self._logs_models = logs_models
        self._logged: set[str] = set()

    def run(self, on_ready: Callable[[], None]) -> None:
        """Listen, call `on_ready`, and serve until SIGTERM or Ctrl-C."""
        with asyncio.Runner(loop_factory=self._http.config.get_loop_factory()) as runner:
            runner.run(self._serve(on_ready))
        self._plane.tracer.close()

    async def _serve(self, on_ready: Callable[[], None]) -> None:
        self._log_models()
        gc.freeze()  # or each full collection walks all that was imported, while every stream waits
        stop = asyncio.Event()
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        rpc = RpcServer(self._plane, self._ports)
        await rpc.start()
        serving = await self._http.start()
        watching = asyncio.create_task(self._plane.watch())
        on_ready()

        while not (stop.is_set() or serving.done() or watching.done()):
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), _REFRESH_S)
            if not stop.is_set() and await asyncio.to_thread(self._plane.refresh):
                self._log_models()
                await rpc.report_health()
        await self._drain(rpc)
        await serving
        if not watching.cancel():
            watching.result()

    async def _drain(self, rpc: RpcServer) -> None:
        """Close the ports first: a proxy can retry a refused connection, but not an upload."""
        _log.info("Draining.")
        plane = self._plane
        plane.end_streams()
        await rpc.report_health()
        grace_s = _LAME_DUCK_S + plane.settings.drain_timeout_s + _FLUSH_S
        rpc_stopped = asyncio.create_task(rpc.stop(grace_s))
        await self._http.stop_listening(_LAME_DUCK_S)
        plane.end_requests()
        self._http.stop(grace_s)
        while not plane.idle:  # noqa: ASYNC110 (every ticket has a deadline now)
            await asyncio.sleep(0.02)
        if not (await asyncio.wait([rpc_stopped], timeout=_FLUSH_S))[0]:
            await rpc.stop(0)  # a watcher of the health service never ends by itself
        await self._http.drop_connections(_FLUSH_S)

    def _log_models(self) -> None:
        """Log what is new about the models."""
        if not self._logs_models:
            return
        engine = self._plane.engine
        valid = (model for model in engine.models().models if not model.error)
        levels = dict.fromkeys(map(_serving_line, valid), logging.INFO)
        levels |= dict.fromkeys(engine.registry.faults(), logging.ERROR)
        levels |= dict.fromkeys(self._plane.rollout.faults(), logging.ERROR)
        for line in sorted(levels.keys() - self._logged):
            _log.log(levels[line], "%s", line)
        self._logged = set(levels)


def _serving_line(model: ModelInfo) -> str:
    how = "as the default" if model.default else "by its version only"
    return f"Serving {model.name}:{model.version} ({model.sha256:.8}) {how}."
