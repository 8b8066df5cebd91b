"""The serving process."""

import logging
import socket

import uvicorn

from earscape.engine import Engine
from earscape.errors import InvalidOptionError
from earscape.rest.app import create_app
from earscape.settings import Settings

_log = logging.getLogger("earscape")


def serve(settings: Settings) -> None:
    """Serve until interrupted."""
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    listener = _listen(settings.host, settings.port)
    engine = Engine(settings)
    for model in engine.models().models:
        if model.error:
            _log.error("%s", model.error)
    config = uvicorn.Config(create_app(engine), log_level="warning", server_header=False)
    host, port = listener.getsockname()[:2]
    _log.info("Earscape is at http://%s:%d/docs", f"[{host}]" if ":" in host else host, port)
    uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InvalidOptionError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --host or --port."
        ) from error
