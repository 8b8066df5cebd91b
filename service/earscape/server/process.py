"""The serving process: REST and gRPC on one event loop, from start to SIGTERM."""

import asyncio
import gc
import ipaddress
import logging
import os
import signal
import socket
import sys
from contextlib import suppress

from earscape.engine import Engine
from earscape.errors import InvalidOptionError
from earscape.observability import logs
from earscape.observability.sampler import Sampler
from earscape.server.dataplane import DataPlane
from earscape.server.grpc.server import RpcServer
from earscape.server.rest.server import HttpServer
from earscape.settings import Settings

_WATCH_S = 1
_LAST_WORDS_S = 2  # for answers that are on their way when the work has ended

_log = logging.getLogger("earscape")


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    _take_turns()
    logs.configure(settings.log_format)
    plane = DataPlane(Engine(settings))
    listener = _bind(settings, has_keys=bool(plane.keys))
    http = HttpServer(plane)
    with asyncio.Runner(loop_factory=http.config.get_loop_factory()) as runner:
        runner.run(_run(plane, http, listener))


def _take_turns() -> None:
    """Keep a waking thread from interrupting a running one. Later threads inherit this.

    gRPC's own threads wake for every chunk, and on a busy core that costs a sixth of the streams.
    """
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        with suppress(OSError):  # a sandbox may forbid it
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


async def _run(plane: DataPlane, http: HttpServer, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    host = f"[{host}]" if ":" in host else host
    rpc = RpcServer(plane, host)
    known = _log_models(plane.engine, set())
    gc.freeze()  # or each full collection walks all that was imported, while every stream waits
    await rpc.start()
    listener.listen(http.config.backlog)
    serving = asyncio.create_task(http.serve([listener]))
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    scheme = "https" if plane.settings.tls_cert else "http"
    url = f"{scheme}://{host}:{port}"
    _log.info("Earscape is at %s, its API at %s/docs, and gRPC at %s:%d", url, url, host, rpc.port)
    Sampler(plane.engine.meter, plane.count_energy).start()

    while not (stop.is_set() or serving.done()):
        with suppress(TimeoutError):
            await asyncio.wait_for(stop.wait(), _WATCH_S)
        if await asyncio.to_thread(plane.engine.registry.refresh):
            known = _log_models(plane.engine, known)
            await rpc.report_health()

    _log.info("Draining.")
    plane.drain()
    await rpc.report_health()
    while not plane.idle:  # noqa: ASYNC110 (the gates end everything by their deadline)
        await asyncio.sleep(0.02)
    http.stop(_LAST_WORDS_S)
    await asyncio.gather(serving, rpc.stop(_LAST_WORDS_S))


def _log_models(engine: Engine, known: set[str]) -> set[str]:
    """Log what is new about the models."""
    sound = (model for model in engine.models().models if not model.error)
    levels = {f"Serving {m.name}:{m.version} ({m.sha256:.8}).": logging.INFO for m in sound}
    levels |= dict.fromkeys(engine.registry.faults(), logging.ERROR)
    for line in sorted(levels.keys() - known):
        _log.log(levels[line], "%s", line)
    return set(levels)


def _bind(settings: Settings, *, has_keys: bool) -> socket.socket:
    host, port = settings.host, settings.port
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
    try:
        listener.bind((host, port))
    except OSError as error:
        raise InvalidOptionError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Try another --host or --port."
        ) from error
    # Judged by the address that was bound, since a name may mean anything. Nobody can connect yet.
    if not (
        has_keys or settings.no_auth or ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    ):
        raise InvalidOptionError(
            f"Listening on {host} would let anyone in. Set EARSCAPE_API_KEYS, or pass --no-auth."
        )
    return listener
