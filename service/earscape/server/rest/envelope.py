"""What every HTTP request gets, whatever its route."""

from collections.abc import Mapping

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earscape.server.dataplane import DataPlane
from earscape.server.records import request_id

_STARTS = {"http.response.start", "websocket.http.response.start", "websocket.accept"}


class Envelope:
    """The outermost ASGI app.

    It picks the app by port, applies the root path, leaves an id in `scope["request_id"]` and in
    the response's `X-Request-ID`, and closes connections while the server is stopping.
    """

    def __init__(self, app: ASGIApp, by_port: Mapping[int, ASGIApp], plane: DataPlane) -> None:
        self._app = app
        self._by_port = by_port
        self._plane = plane
        self._root = plane.settings.root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one request."""
        scope["request_id"] = request_id(Headers(scope=scope).get("x-request-id"))
        if self._root:
            scope["root_path"] = self._root
            # Some proxies strip the sub-path and some keep it, and probes come without it.
            if not f"{scope['path']}/".startswith(f"{self._root}/"):
                scope["path"] = self._root + scope["path"]

        async def send_stamped(message: Message) -> None:
            if message["type"] in _STARTS:
                added = [(b"x-request-id", scope["request_id"].encode())]
                if self._plane.draining and scope["type"] == "http":
                    added.append((b"connection", b"close"))
                message["headers"] = [*(message.get("headers") or ()), *added]
            await send(message)

        _, port = scope["server"] or (None, 0)
        await self._by_port.get(port, self._app)(scope, receive, send_stamped)
