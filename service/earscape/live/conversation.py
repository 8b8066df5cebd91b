"""The protocol of a live stream: a config, then audio, then the end."""

import asyncio
from collections.abc import Awaitable, Mapping
from typing import Any, Protocol, TypeVar

from earscape.engine import Engine
from earscape.errors import (
    IdleTimeoutError,
    LimitExceededError,
    OverloadedError,
    ProtocolError,
    validated,
)
from earscape.live.config import ListenConfig
from earscape.live.messages import Message

MAX_CHUNK_BYTES = 4 << 20

_T = TypeVar("_T")


class Connection(Protocol):
    """One client, over either protocol."""

    async def receive(self) -> Mapping[str, Any] | bytes | None:
        """Return a config, a chunk of audio, or None once the client has sent everything."""

    async def send(self, message: Message) -> None:
        """Send a message, waiting while the client is behind."""


class Streams:
    """All live streams of a process.

    They run on the event loop, a few milliseconds at a time, and so never queue behind an upload.
    A stream reads on only once its answers are sent, which is the back-pressure in both directions.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine, self._settings = engine, engine.settings
        self.open = 0

    async def converse(self, connection: Connection) -> None:
        """Serve one stream to its end."""
        if self.open >= self._settings.max_streams:
            raise OverloadedError(
                f"This server has its limit of {self._settings.max_streams} live streams; "
                "try again shortly, or raise EARSCAPE_MAX_STREAMS."
            )
        self.open += 1
        try:
            await self._converse(connection)
        finally:
            self.open -= 1

    async def _converse(self, connection: Connection) -> None:
        session = self._engine.listen(_config(await self._in_time(connection.receive(), "sent")))
        while (chunk := await self._in_time(connection.receive(), "sent")) is not None:
            if not isinstance(chunk, bytes):
                raise ProtocolError("This is a second config; to change it, open a new stream.")
            if len(chunk) > MAX_CHUNK_BYTES:
                raise LimitExceededError(
                    f"A chunk may have up to {MAX_CHUNK_BYTES} bytes; cut it up."
                )
            for piece in session.slices(chunk):
                await self._send(connection, session.push(piece))
                await asyncio.sleep(0)  # other streams' turn
        await self._send(connection, session.finish())

    async def _send(self, connection: Connection, messages: list[Message]) -> None:
        for message in messages:
            await self._in_time(connection.send(message), "read")

    async def _in_time(self, step: Awaitable[_T], verb: str) -> _T:
        try:
            async with asyncio.timeout(self._settings.idle_timeout_s):
                return await step
        except TimeoutError as error:
            raise IdleTimeoutError(
                f"The client has {verb} nothing for {self._settings.idle_timeout_s:g} s; "
                "open a new stream with offset_s and last_label to go on."
            ) from error


def _config(first: Mapping[str, Any] | bytes | None) -> ListenConfig:
    if first is None or isinstance(first, bytes):
        raise ProtocolError("The first message must be the config, before any audio.")
    return validated(ListenConfig, first)
