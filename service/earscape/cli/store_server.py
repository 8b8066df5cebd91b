"""Serves a watcher's metrics or the review page, with the service's keys and HTTP protocol."""

import asyncio
import ipaddress
import logging
import signal
import socket
import ssl

import uvicorn
from starlette.types import ASGIApp

from earscape.errors import InvalidOptionError
from earscape.monitor.guard import Guard
from earscape.server.keys import Keys
from earscape.server.rest.connections import GuardedProtocol
from earscape.settings import Settings

_KEYS_REFRESH_S = 1

_log = logging.getLogger("earscape")


class StoreServer:
    """Takes its port at once, so that a fault shows before any work begins.

    Args:
        settings: For the host, the keys and TLS.
        port: 0 picks a free one.

    Raises:
        InvalidOptionError: The port is taken, or would be open to all without a key.
    """

    def __init__(self, settings: Settings, port: int) -> None:
        self._settings = settings
        self._keys = Keys(settings)
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            self._listener = socket.create_server((settings.host, port), family=family)
        except OSError as error:
            raise PortTakenError(
                f"Cannot listen on {settings.host} port {port}: {error.strerror}."
            ) from error
        host, port = self._listener.getsockname()[:2]
        if not (self._keys.required or settings.no_auth or ipaddress.ip_address(host).is_loopback):
            self._listener.close()
            raise InvalidOptionError(
                f"Listening on {settings.host} would let anyone in. "
                "Set EARSCAPE_API_KEYS, or pass --no-auth."
            )
        scheme = "https" if settings.tls_cert else "http"
        self.url = f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"

    def serve(self, app: ASGIApp, announcement: str) -> None:
        """Serve until SIGINT or SIGTERM, and then return.

        Raises:
            InvalidOptionError: The TLS files are not a certificate and its key.
        """
        settings = self._settings

        class Protocol(GuardedProtocol):
            timeout_s = settings.idle_timeout_s

        check_key = self._keys.check if self._keys.required else None
        config = uvicorn.Config(
            Guard(app, check_key, settings.allowed_origins),
            http=Protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=5,
            ssl_certfile=settings.tls_cert,
            ssl_keyfile=settings.tls_key,
        )
        try:
            config.load()
        except ssl.SSLError as error:
            raise InvalidOptionError(
                "tls_cert and tls_key must be a PEM certificate and the key that belongs to it."
            ) from error
        server = uvicorn.Server(config)
        # uvicorn raises a signal again once it has stopped, which would end the process too soon.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        _log.info("%s", announcement)
        asyncio.run(self._run(server))

    async def _run(self, server: uvicorn.Server) -> None:
        serving = asyncio.create_task(server.serve([self._listener]))
        while not serving.done():
            await asyncio.wait([serving], timeout=_KEYS_REFRESH_S)
            self._keys.refresh()
        await serving


class PortTakenError(InvalidOptionError):
    """The address cannot be bound."""
