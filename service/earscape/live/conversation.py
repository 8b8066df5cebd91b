"""The protocol of a live stream: a config, then audio, then the end.

Streams run on the event loop, a few milliseconds at a time, and so never queue behind an upload.
A stream reads on only once its answers are sent, which is the back-pressure in both directions.
"""

import asyncio
from collections.abc import Awaitable, Mapping
from typing import Any, Protocol, TypeVar

from earscape.engine import Engine
from earscape.errors import IdleTimeoutError, LimitExceededError, ProtocolError, validated
from earscape.live.config import ListenConfig
from earscape.live.messages import Change, Message
from earscape.observability.visits import Visit

MAX_CHUNK_BYTES = 4 << 20
_SMALL_CHUNK_BYTES = 1 << 14

_T = TypeVar("_T")


class Connection(Protocol):
    """One client, over either protocol."""

    async def receive(self) -> Mapping[str, Any] | bytes | None:
        """Return a config, a chunk of audio, or None once the client has sent everything."""

    async def send(self, message: Message) -> None:
        """Send a message, waiting while the client is behind."""


async def converse(engine: Engine, connection: Connection, visit: Visit) -> None:
    """Serve one stream to its end."""
    timeout_s = engine.settings.idle_timeout_s

    async def in_time(step: Awaitable[_T], verb: str) -> _T:
        try:
            async with asyncio.timeout(timeout_s):
                return await step
        except TimeoutError as error:
            raise IdleTimeoutError(
                f"The client has {verb} nothing for {timeout_s:g} s; "
                "open a new stream with offset_s and last_label to go on."
            ) from error

    async def answer(messages: list[Message]) -> None:
        visit.charge(*session.bill())  # as it goes, since a stream may last for days
        for message in messages:
            if isinstance(message, Change):
                visit.predicted([message.label])
            await in_time(connection.send(message), "read")

    first = await in_time(connection.receive(), "sent")
    if first is None or isinstance(first, bytes):
        raise ProtocolError("The first message must be the config, before any audio.")
    config = validated(ListenConfig, first)
    session = engine.listen(config)
    visit.task, visit.model = f"live_{config.task}", f"{session.model.name}:{session.model.version}"
    while (chunk := await in_time(connection.receive(), "sent")) is not None:
        if not isinstance(chunk, bytes):
            raise ProtocolError("This is a second config; to change it, open a new stream.")
        if len(chunk) > MAX_CHUNK_BYTES:
            raise LimitExceededError(f"A chunk may have up to {MAX_CHUNK_BYTES} bytes; cut it up.")
        for piece in session.slices(chunk):
            if messages := session.push(piece):
                await answer(messages)
            if len(chunk) > _SMALL_CHUNK_BYTES:
                await asyncio.sleep(0)  # other streams' turn
    await answer(session.finish())
