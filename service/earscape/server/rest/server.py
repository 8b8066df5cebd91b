"""uvicorn, set up for a process that it does not own and for clients that it cannot trust."""

import asyncio
import select
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn

from earscape.errors import InvalidOptionError
from earscape.server.dataplane import DataPlane
from earscape.server.ports import Ports
from earscape.server.rest.app import create_app
from earscape.server.rest.connections import GuardedProtocol
from earscape.server.rest.envelope import Envelope
from earscape.server.rest.operations import create_metrics_app
from earscape.server.streams import MAX_CHUNK_BYTES, PING_S

_POLL_S = 0.01


class HttpServer(uvicorn.Server):
    """Serves REST, the WebSocket and `/metrics`."""

    def __init__(self, plane: DataPlane, ports: Ports) -> None:
        """Set the server up, without listening yet.

        Raises:
            InvalidOptionError: The TLS files are not a certificate and its key.
        """
        settings = plane.settings

        class Protocol(GuardedProtocol):
            timeout_s = settings.idle_timeout_s

        self._ports = ports
        by_port = {} if ports.metrics is None else {ports.metrics: create_metrics_app(plane)}
        config = uvicorn.Config(
            Envelope(create_app(plane), by_port, plane),
            http=Protocol,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            # By default 75 s, which is longer than a proxy keeps an idle connection.
            timeout_keep_alive=round(1.25 * settings.idle_timeout_s) or 1,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            ws_max_size=2 * MAX_CHUNK_BYTES,  # so that a chunk a little too large gets our message
            ws_per_message_deflate=False,  # audio does not compress, and each stream would pay
            ws_ping_interval=PING_S,
            ws_ping_timeout=PING_S,
        )
        try:
            config.load()
        except ssl.SSLError as error:
            raise InvalidOptionError(
                "tls_cert and tls_key must be a PEM certificate and the key that belongs to it."
            ) from error
        super().__init__(config)

    async def start(self) -> asyncio.Task[None]:
        """Begin to listen, and return the task that serves."""
        numbers = (self._ports.http, self._ports.metrics)
        self._listeners = [self._ports.listen(port) for port in numbers if port is not None]
        serving = asyncio.create_task(self.serve(self._listeners))
        while not (self.started or serving.done()):  # noqa: ASYNC110 (uvicorn has no event for it)
            await asyncio.sleep(0)
        return serving

    async def stop_listening(self, patience_s: float) -> None:
        """Close the ports, then wait a while for clients to use up their open connections."""
        with suppress(TimeoutError):
            async with asyncio.timeout(patience_s):
                try:
                    # Closing would reset the connections that the kernel has not yet handed over.
                    while self._has_backlog():  # noqa: ASYNC110
                        await asyncio.sleep(0)
                finally:
                    for server in self.servers:
                        server.close()
                await asyncio.sleep(_POLL_S)
                await self._connections_closed()

    def stop(self, grace_s: float) -> None:
        """Close idle connections, and each other one after its response."""
        self.config.timeout_graceful_shutdown = round(grace_s)
        self.should_exit = True

    async def drop_connections(self, patience_s: float) -> None:
        """Wait a while for the last responses to be read, then make the serving task end."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._connections_closed(), patience_s)
        for connection in list(self.server_state.connections):
            connection.transport.abort()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals alone: uvicorn would raise them again before gRPC has stopped."""
        yield

    def _has_backlog(self) -> bool:
        readable, _, _ = select.select(self._listeners, [], [], 0)
        return bool(readable)

    async def _connections_closed(self) -> None:
        while self.server_state.connections:  # noqa: ASYNC110 (uvicorn has no event for it)
            await asyncio.sleep(_POLL_S)
