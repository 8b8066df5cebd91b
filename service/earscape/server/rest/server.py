"""uvicorn, set up for a process that it does not own and for clients that it cannot trust."""

import asyncio
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from earscape.errors import InvalidOptionError
from earscape.server.dataplane import DataPlane
from earscape.server.rest.app import create_app
from earscape.server.streams import MAX_CHUNK_BYTES

_MAX_HEADER_BYTES = 1 << 18


class HttpServer(uvicorn.Server):
    """Serves REST and the WebSocket."""

    def __init__(self, plane: DataPlane) -> None:
        settings = plane.settings

        class Protocol(_BoundedHeaders):
            timeout_s = settings.idle_timeout_s

        config = uvicorn.Config(
            create_app(plane),
            http=Protocol,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,  # longer than a proxy keeps an idle connection
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
            ws_max_size=2 * MAX_CHUNK_BYTES,  # so that a chunk a little too large gets our message
            ws_per_message_deflate=False,  # audio does not compress, and each stream would pay
            ws_ping_interval=30,
            ws_ping_timeout=settings.idle_timeout_s,
        )
        try:
            config.load()
        except ssl.SSLError as error:
            raise InvalidOptionError(
                "tls_cert and tls_key must be a PEM certificate and the key that belongs to it."
            ) from error
        super().__init__(config)

    def stop(self, grace_s: int) -> None:
        """Make `serve` return."""
        self.config.timeout_graceful_shutdown, self.should_exit = grace_s, True

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals alone: uvicorn would raise them again before gRPC has stopped."""
        yield


class _BoundedHeaders(HttpToolsProtocol):
    """Drops a connection whose headers never end, which uvicorn would wait on and keep."""

    timeout_s: float
    _timer: asyncio.TimerHandle | None = None
    _header_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_headers()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_expecting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._timer:
            self._header_bytes += len(data)
            if self._header_bytes > _MAX_HEADER_BYTES:
                self.transport.abort()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._expect_headers()

    def on_headers_complete(self) -> None:
        self._stop_expecting()
        super().on_headers_complete()

    def _expect_headers(self) -> None:
        self._timer = self._timer or self.loop.call_later(self.timeout_s, self.transport.abort)

    def _stop_expecting(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._header_bytes = None, 0
