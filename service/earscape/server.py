"""The serving process: REST and gRPC on one event loop."""

import asyncio
import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from earscape.engine import Engine
from earscape.errors import InvalidOptionError
from earscape.live.conversation import MAX_CHUNK_BYTES, Streams
from earscape.rest.app import create_app
from earscape.rpc.server import create_server
from earscape.settings import Settings
from earscape.workers import Workers

_GRACE_S = 5

_log = logging.getLogger("earscape")


def serve(settings: Settings) -> None:
    """Serve until interrupted."""
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    listener = _listen(settings.host, settings.port)
    engine = Engine(settings)
    for model in engine.models().models:
        if model.error:
            _log.error("%s", model.error)
    workers, streams = Workers(settings.workers), Streams(engine)
    config = uvicorn.Config(
        create_app(engine, workers, streams),
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=_GRACE_S,
        ws_max_size=2 * MAX_CHUNK_BYTES,  # so that a chunk that is too large gets our own message
        ws_per_message_deflate=False,  # audio does not compress, and each stream would pay for it
        ws_ping_interval=30,
        ws_ping_timeout=settings.idle_timeout_s,
    )

    async def run() -> None:
        host, port = listener.getsockname()[:2]
        host = f"[{host}]" if ":" in host else host
        rpc, rpc_port = await create_server(engine, workers, streams, host)
        await rpc.start()
        _log.info("Earscape is at http://%s:%d/docs, and gRPC at %s:%d", host, port, host, rpc_port)
        try:
            await _HttpServer(config).serve([listener])
        finally:
            await rpc.stop(_GRACE_S)

    with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        runner.run(run())


class _HttpServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Stop on a signal. uvicorn would raise it again afterwards, before gRPC has stopped."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)
        yield


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InvalidOptionError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --host or --port."
        ) from error
