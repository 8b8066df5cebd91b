"""Live streams over a WebSocket: JSON for the config and the answers, binary for the audio."""

import asyncio
import ipaddress
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from fastapi import WebSocket, WebSocketDisconnect, status
from fastapi.websockets import WebSocketState
from pydantic_core import from_json

from earscape.errors import (
    ClientLeftError,
    EarscapeError,
    IdleTimeoutError,
    OverloadedError,
    ProtocolError,
    ShuttingDownError,
    UnauthorizedError,
)
from earscape.server.dataplane import DataPlane
from earscape.server.rest.problems import Problem, problem
from earscape.server.streams import serve_stream
from earscape.streaming.messages import Message, adapter, kind_of

_CLOSE_CODES: dict[type[EarscapeError], int] = {
    OverloadedError: status.WS_1013_TRY_AGAIN_LATER,
    ShuttingDownError: status.WS_1012_SERVICE_RESTART,
    IdleTimeoutError: status.WS_1001_GOING_AWAY,
}


async def serve_websocket(socket: WebSocket, plane: DataPlane) -> None:
    """Serve one stream. A fault is sent as `{"error": problem}` before the socket closes."""
    if not _may_connect(socket.headers, plane.settings.allowed_origins):
        detail = "Pages of other sites may not connect; see EARSCAPE_ALLOWED_ORIGINS."
        await socket.send_denial_response(problem(HTTPStatus.FORBIDDEN, "forbidden_origin", detail))
        return
    accept = partial(
        socket.accept, "earscape" if "earscape" in socket.scope["subprotocols"] else None
    )
    with suppress(WebSocketDisconnect, TimeoutError):
        try:
            async with plane.stream(
                "websocket", socket.headers, socket.scope["request_id"]
            ) as ticket:
                await accept()
                await serve_stream(plane, _Connection(socket), ticket)
        except ClientLeftError:
            return
        except UnauthorizedError as error:
            refusal = problem(HTTPStatus.UNAUTHORIZED, error.code, str(error))
            await socket.send_denial_response(refusal)
        except EarscapeError as error:
            async with asyncio.timeout(1):  # the fault may be that the client does not read
                if socket.application_state == WebSocketState.CONNECTING:
                    await accept()  # a page cannot read why a handshake failed
                await socket.send_json({"error": Problem.of(error).model_dump()})
                code = _CLOSE_CODES.get(type(error), status.WS_1008_POLICY_VIOLATION)
                await socket.close(code, error.code)
        else:
            await socket.close()


class _Connection:
    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket

    async def receive(self) -> Mapping[str, Any] | bytes | None:
        event = await self._socket.receive()
        if event["type"] == "websocket.disconnect":
            raise ClientLeftError
        if event.get("bytes") is not None:
            return bytes(event["bytes"])
        try:
            message = from_json(event["text"])
        except ValueError:
            message = None
        if not isinstance(message, dict):
            raise ProtocolError('Text must be a JSON config or {"end": true}; audio is binary.')
        return None if message == {"end": True} else message

    async def send(self, message: Message) -> None:
        try:
            kind: type = type(message)
            text = adapter(kind).dump_json(message).decode()
            await self._socket.send_text(f'{{"{kind_of(message)}":{text}}}')
        except WebSocketDisconnect as error:
            raise ClientLeftError from error


def _may_connect(headers: Mapping[str, str], allowed_origins: Collection[str]) -> bool:
    """Browsers let any page open a WebSocket, but they do say whose page it is."""
    origin = headers.get("origin")
    if origin is None or origin in allowed_origins or "*" in allowed_origins:
        return True
    try:
        page = urlsplit(origin)
        # Any site can point its own name at this address, so only these prove the page is ours.
        ours = page.hostname == "localhost" or bool(ipaddress.ip_address(page.hostname or ""))
    except ValueError:
        return False
    return ours and page.netloc == headers.get("host")
