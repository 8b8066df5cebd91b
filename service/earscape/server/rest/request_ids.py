"""An `X-Request-ID` on every response, which is also in the request's line of the log."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earscape.server.records import request_id


class RequestIds:
    """Middleware that leaves the id in `scope["request_id"]`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one connection's request."""
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        scope["request_id"] = request_id(Headers(scope=scope).get("x-request-id"))

        async def stamped(message: Message) -> None:
            if message["type"].endswith((".response.start", ".accept")):
                header = (b"x-request-id", scope["request_id"].encode())
                message["headers"] = [*(message.get("headers") or ()), header]
            await send(message)

        return await self._app(scope, receive, stamped)
