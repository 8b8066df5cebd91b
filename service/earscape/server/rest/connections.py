"""Deadlines and fairness for HTTP connections, which uvicorn leaves to a proxy."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_MAX_HEADER_BYTES = 1 << 18
_CHECKS_PER_TIMEOUT = 8
_WEBSOCKET_READ_BYTES = 1 << 13


class GuardedProtocol(HttpToolsProtocol):
    """Drops a connection whose client stops reading, or sends what never becomes a request.

    Between a request's headers and the end of its response, the route sets the deadlines for
    reading. At any other time, the client has `timeout_s` from its first byte to finish the next
    request's headers, whether that byte begins them or is left over from a refused upload.
    """

    timeout_s: float

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Begin to watch."""
        super().connection_made(transport)
        self._link = transport
        self._open_requests = 0
        self._awaited_since_s: float | None = self.loop.time()
        self._header_bytes: int | None = None
        self._unsent_bytes = 0
        self._last_read_s = self.loop.time()
        self._schedule_check()

    def connection_lost(self, exc: Exception | None) -> None:
        """Stop watching."""
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        """Parse bytes, and notice an upgrade to a WebSocket."""
        if not self._open_requests and self._awaited_since_s is None:
            self._awaited_since_s = self.loop.time()
        super().data_received(data)
        if self._header_bytes is not None:
            self._header_bytes += len(data)
            if self._header_bytes > _MAX_HEADER_BYTES:
                self._link.abort()
        successor = self._link.get_protocol()
        if successor is not self and isinstance(successor, asyncio.Protocol):
            self._link.set_protocol(_SmallReads(successor, self))

    def on_message_begin(self) -> None:
        """Begin to count a request's header bytes."""
        super().on_message_begin()
        self._header_bytes = 0

    def on_headers_complete(self) -> None:
        """Leave the deadlines for reading to the route."""
        self._header_bytes = None
        self._awaited_since_s = None
        self._open_requests += 1
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        """Start the deadline anew once the rest of a refused upload has arrived."""
        self._awaited_since_s = None if self._open_requests else self.loop.time()
        super().on_message_complete()

    def on_response_complete(self) -> None:
        """Take the deadlines back."""
        self._open_requests -= 1
        if self._header_bytes is not None:  # part of the next request came early
            self._awaited_since_s = self.loop.time()
        super().on_response_complete()

    def resume_writing(self) -> None:
        """Note that the client is reading."""
        self.note_progress()
        super().resume_writing()

    def note_progress(self) -> None:
        """Put off the deadline for the client to read."""
        self._last_read_s = self.loop.time()

    def _schedule_check(self) -> None:
        self._timer = self.loop.call_later(self.timeout_s / _CHECKS_PER_TIMEOUT, self._check)

    def _check(self) -> None:
        unsent_bytes = self._link.get_write_buffer_size()
        if self._link.is_closing() and not unsent_bytes:
            return
        if not 0 < self._unsent_bytes <= unsent_bytes:
            self.note_progress()
        self._unsent_bytes = unsent_bytes
        since_s = self._last_read_s
        if self._awaited_since_s is not None and not self._open_requests:
            since_s = min(since_s, self._awaited_since_s)
        if self.loop.time() - since_s >= self.timeout_s:
            self._link.abort()
        else:
            self._schedule_check()


class _SmallReads(asyncio.BufferedProtocol):
    """Feeds a WebSocket in small pieces: it parses all the frames of one piece without a pause."""

    _buffer = memoryview(bytearray(_WEBSOCKET_READ_BYTES))  # one event loop reads one at a time

    def __init__(self, websocket: asyncio.Protocol, guard: GuardedProtocol) -> None:
        self._websocket = websocket
        self._guard = guard

    def get_buffer(self, sizehint: int) -> memoryview:  # noqa: ARG002
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._websocket.data_received(bytes(self._buffer[:nbytes]))

    def eof_received(self) -> bool | None:
        return self._websocket.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._websocket.connection_lost(exc)

    def pause_writing(self) -> None:
        self._websocket.pause_writing()

    def resume_writing(self) -> None:
        self._guard.note_progress()
        self._websocket.resume_writing()
