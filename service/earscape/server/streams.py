"""The protocol of a live stream: a config, then audio, then the end.

Streams run on the event loop, a few milliseconds at a time, and so never queue behind an upload.
A stream reads on only once its answers are sent, which is the back-pressure in both directions.
"""

import asyncio
from collections.abc import Mapping
from typing import Any, Protocol

from earscape.engine import Engine
from earscape.errors import IdleTimeoutError, LimitExceededError, ProtocolError, validated
from earscape.server.records import RequestRecord
from earscape.streaming.config import ListenConfig
from earscape.streaming.messages import Change, Message
from earscape.streaming.session import Session

MAX_CHUNK_BYTES = 4 << 20
_SMALL_CHUNK_BYTES = 1 << 14
_BILLING_S = 5


class Connection(Protocol):
    """One client, over either protocol."""

    async def receive(self) -> Mapping[str, Any] | bytes | None:
        """Return a config, a chunk of audio, or None once the client has sent everything."""

    async def send(self, message: Message) -> None:
        """Send a message, waiting while the client is behind."""


async def serve_stream(engine: Engine, connection: Connection, record: RequestRecord) -> None:
    """Serve one stream to its end."""
    timeout_s = engine.settings.idle_timeout_s
    try:
        async with asyncio.timeout(timeout_s) as deadline:
            watched = _Watched(connection, deadline, timeout_s)
            session = engine.listen(await _config(watched))
            record.task = f"live_{session.config.task}"
            record.model = f"{session.model.name}:{session.model.version}"
            try:
                await _follow(session, watched, record)
            finally:
                record.charge(*session.take_usage())
    except TimeoutError as error:
        raise IdleTimeoutError(
            f"The client has {watched.awaited} nothing for {timeout_s:g} s; "
            "open a new stream with offset_s and last_label to go on."
        ) from error


async def _config(connection: Connection) -> ListenConfig:
    first = await connection.receive()
    if first is None or isinstance(first, bytes):
        raise ProtocolError("The first message must be the config, before any audio.")
    return validated(ListenConfig, first)


async def _follow(session: Session, connection: Connection, record: RequestRecord) -> None:
    async def answer(messages: list[Message]) -> None:
        for message in messages:
            if isinstance(message, Change):
                record.predicted([message.label])
            await connection.send(message)

    while (chunk := await connection.receive()) is not None:
        if not isinstance(chunk, bytes):
            raise ProtocolError("This is a second config; to change it, open a new stream.")
        if len(chunk) > MAX_CHUNK_BYTES:
            raise LimitExceededError(f"A chunk may have up to {MAX_CHUNK_BYTES} bytes; cut it up.")
        for piece in session.slices(chunk):
            if messages := session.push(piece):
                if session.unbilled_s >= _BILLING_S:  # as it goes, since a stream may last for days
                    record.charge(*session.take_usage())
                await answer(messages)
            if len(chunk) > _SMALL_CHUNK_BYTES:
                await asyncio.sleep(0)  # other streams' turn
    messages = session.finish()
    record.charge(*session.take_usage())  # before the client can know that the stream has ended
    await answer(messages)


class _Watched:
    """A connection that puts a deadline off each time that it begins to wait."""

    def __init__(self, connection: Connection, deadline: asyncio.Timeout, timeout_s: float) -> None:
        self._connection, self._deadline, self._timeout_s = connection, deadline, timeout_s
        self._clock, self._put_off_at = asyncio.get_running_loop().time, 0.0
        self.awaited = "sent"

    async def receive(self) -> Mapping[str, Any] | bytes | None:
        self._wait_until("sent")
        return await self._connection.receive()

    async def send(self, message: Message) -> None:
        self._wait_until("read")
        await self._connection.send(message)

    def _wait_until(self, awaited: str) -> None:
        self.awaited, slack_s = awaited, self._timeout_s / 20
        # With some slack, since a new timer for each chunk would cost more than holding the chunk.
        if (now := self._clock()) > self._put_off_at + slack_s:
            self._put_off_at = now
            self._deadline.reschedule(now + slack_s + self._timeout_s)
