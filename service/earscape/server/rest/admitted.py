"""A request that keeps its place in the queue until its client has read the answer."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from earscape.errors import EarscapeError
from earscape.server.dataplane import DataPlane
from earscape.server.rest.upload import evicted_on_leaving
from earscape.server.tickets import Ticket

Handler = Callable[[Request, Ticket], Awaitable[Response]]

_PIECE_BYTES = 1 << 16


def admitted(
    plane: DataPlane, task: str, handler: Handler
) -> Callable[[Request], Coroutine[Any, Any, Response]]:
    """Return an endpoint that admits a request, runs a handler and sends its response.

    Args:
        plane: The data plane.
        task: The request's name in metrics and logs.
        handler: Reads the request and returns a response whose body is whole.
    """

    async def endpoint(request: Request) -> Response:
        return _Exchange(plane, task, handler, request)

    return endpoint


class DirectRoute(APIRoute):
    """A documented route that reads its own request, and so skips FastAPI's dependencies."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """Return the endpoint itself."""
        return self.endpoint


class _Exchange(Response):
    """Does all the work when it is sent, since an endpoint has returned by then."""

    def __init__(self, plane: DataPlane, task: str, handler: Handler, request: Request) -> None:
        self._plane = plane
        self._task = task
        self._handler = handler
        self._request = request

    async def __call__(self, scope: Scope, _: Receive, send: Send) -> None:
        request = self._request
        admission = self._plane.request("rest", self._task, request.headers, scope["request_id"])
        started = False
        try:
            async with admission as ticket:
                response = await self._handler(request, ticket)
                body = response.body
                ticket.hold(len(body))
                start = {
                    "type": "http.response.start",
                    "status": response.status_code,
                    "headers": response.raw_headers,
                }
                last = (max(1, len(body)) - 1) // _PIECE_BYTES * _PIECE_BYTES
                if last:
                    await send(start)
                    started = True
                    async with evicted_on_leaving(request, ticket):
                        await _send_pieces(memoryview(body)[:last], send)
        except EarscapeError:
            if started:
                return
            raise
        # The last piece goes only now, so that a client with its answer finds it in the metrics.
        if not started:
            await send(start)
        await send({"type": "http.response.body", "body": body[last:]})


async def _send_pieces(body: memoryview, send: Send) -> None:
    """Send no faster than the client reads. Its connection is dropped if it stops."""
    for start in range(0, len(body), _PIECE_BYTES):
        piece = bytes(body[start : start + _PIECE_BYTES])
        await send({"type": "http.response.body", "body": piece, "more_body": True})
        await asyncio.sleep(0)  # compressing a piece takes a millisecond
