"""The protocol of a live stream: a config, then audio, then the end.

Streams run on the event loop, a few milliseconds at a time, and so never queue behind an upload.
A stream reads on only once its answers are sent, which is the back-pressure in both directions.
"""

import asyncio
import time
from collections.abc import Mapping
from typing import Any, Protocol

from earscape.errors import IdleTimeoutError, LimitExceededError, ProtocolError, validated
from earscape.server.dataplane import DataPlane
from earscape.server.series import LIVE
from earscape.server.tickets import Ticket
from earscape.streaming.config import ListenConfig, read_update
from earscape.streaming.messages import Change, Heartbeat, Message, StreamSummary
from earscape.streaming.session import Session
from earscape.tasks.results import UNKNOWN

MAX_CHUNK_BYTES = 4 << 20
PING_S = 20
"""The time between pings, and the time to answer one: a silent link is noticed in twice this."""

_BILLING_S = 5
_IDLE_S = 0.005  # a stream that waited this long for its chunk is not ahead of its turn


class Connection(Protocol):
    """One client, over either protocol."""

    async def receive(self) -> Mapping[str, Any] | bytes | None:
        """Return a config, an update, a chunk of audio, or None at the end."""

    async def send(self, message: Message) -> None:
        """Send a message, waiting while the client is behind."""


async def serve_stream(plane: DataPlane, connection: Connection, ticket: Ticket) -> None:
    """Serve one stream to its end.

    Raises:
        EarscapeError: The client broke the protocol, went quiet or left, or its audio is at fault.
    """
    timeout_s = plane.settings.idle_timeout_s
    deadline = asyncio.timeout(timeout_s)
    stream = _Stream(plane, connection, ticket, deadline)
    try:
        async with deadline:
            await stream.run()
    except TimeoutError as error:
        raise IdleTimeoutError(
            f"The client has {stream.awaited} nothing for {timeout_s:g} s; "
            "open a new stream with offset_s and last_label to go on."
        ) from error


def check_chunk_size(size: int) -> None:
    """Refuse a chunk that is too large."""
    if size > MAX_CHUNK_BYTES:
        raise LimitExceededError(f"A chunk may have up to {MAX_CHUNK_BYTES} bytes; cut it up.")


class _Stream:
    """One stream. It puts its deadline off each time that it begins to wait for the client."""

    def __init__(
        self, plane: DataPlane, connection: Connection, ticket: Ticket, deadline: asyncio.Timeout
    ) -> None:
        self.awaited = "sent"
        self._plane = plane
        self._connection = connection
        self._ticket = ticket
        self._record = ticket.record
        self._deadline = deadline
        self._timeout_s = plane.settings.idle_timeout_s
        self._opened_s = time.monotonic()
        self._heard_s = 0.0
        self._put_off_s = 0.0
        self._received_s = 0.0
        self._turn_started_s = 0.0
        self._messages = 0
        self._is_unknown = False

    async def run(self) -> None:
        session = await self._open_session()
        try:
            while (chunk := await self._receive()) is not None:
                await self._hear(session, chunk)
                del chunk  # or it would stay in memory, uncounted, until the next one
            messages = session.finish()
            self._charge(session)  # before the client can know that the stream has ended
            await self._send(messages)
        finally:
            self._charge(session)

    async def _open_session(self) -> Session:
        first = await self._receive()
        if first is None or isinstance(first, bytes):
            raise ProtocolError("The first message must be the config, before any audio.")
        config = validated(ListenConfig, first)
        self._record.task = f"{LIVE}_{config.task}"
        self._record.model = self._plane.rollout.choose_for_stream(config).reference
        return self._plane.engine.listen(config.model_copy(update={"model": self._record.model}))

    async def _hear(self, session: Session, chunk: Mapping[str, Any] | bytes) -> None:
        if not isinstance(chunk, bytes):
            await self._send(session.update(read_update(chunk)))
            return
        check_chunk_size(len(chunk))
        self._ticket.hold(len(chunk))
        for piece in session.slices(chunk):
            await self._share_the_loop()
            if messages := session.push(piece):
                self._heard_s = self._record.audio_s + session.unbilled_s
                # As it goes, since a stream may last for days. At first with every answer, since
                # its cost tells how many more streams fit.
                if session.unbilled_s >= _BILLING_S or self._heard_s < _BILLING_S:
                    self._charge(session)
                await self._send(messages)
                lag_s = self._plane.stream_load.lag_s + time.monotonic() - self._received_s
                self._plane.metrics.stream_lag(self._record.task, self._record.model).observe(lag_s)
        self._ticket.hold(0)

    async def _receive(self) -> Mapping[str, Any] | bytes | None:
        asked_s = self._wait_until("sent")
        self._ticket.grow()
        message = await self._connection.receive()
        self._messages += 1
        self._received_s = time.monotonic()
        if self._received_s - asked_s > _IDLE_S:
            self._turn_started_s = self._received_s
        else:
            await self._share_the_loop()
        return message

    async def _send(self, messages: list[Message]) -> None:
        for message in messages:
            self._count(message)
            self._wait_until("read")
            await self._connection.send(message)
        self._messages += len(messages)

    def _count(self, message: Message) -> None:
        if isinstance(message, Change):
            if message.label != message.previous_label:
                self._record.count_predictions([message.label], [message.confidence])
        elif not isinstance(message, Heartbeat | StreamSummary):
            is_unknown = message.headline()[0] == UNKNOWN
            if is_unknown and not self._is_unknown:
                self._record.count_predictions([UNKNOWN], [])
            self._is_unknown = is_unknown

    def _charge(self, session: Session) -> None:
        self._record.charge(*session.take_usage())
        self._record.messages = self._messages

    async def _share_the_loop(self) -> None:
        if self._plane.pacer.is_due(self._turn_started_s):
            elapsed_s = time.monotonic() - self._opened_s
            await self._plane.pacer.pause(self._heard_s, self._messages, elapsed_s)
            self._turn_started_s = time.monotonic()

    def _wait_until(self, awaited: str) -> float:
        """Put the deadline off, and return the time."""
        self.awaited = awaited
        # With some slack, since a new timer for each chunk would cost more than holding the chunk.
        slack_s = self._timeout_s / 20
        now_s = time.monotonic()
        if now_s > self._put_off_s + slack_s:
            self._put_off_s = now_s
            loop_s = asyncio.get_running_loop().time()
            self._deadline.reschedule(loop_s + slack_s + self._timeout_s)
        return now_s
