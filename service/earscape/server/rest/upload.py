"""A request's body as a seekable file that is gone when the request ends."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import BinaryIO

from fastapi import Request

from earscape.errors import ClientLeftError
from earscape.server.rest.body import read_body
from earscape.server.rest.forms import file_name_in, form_file
from earscape.server.rest.spool import Spool
from earscape.server.tickets import Ticket
from earscape.settings import Settings

_WATCH_AFTER_S = 0.05  # most requests are answered sooner, and so spare a task


@asynccontextmanager
async def uploaded(
    request: Request, ticket: Ticket, settings: Settings, max_bytes: int | None = None
) -> AsyncIterator[BinaryIO]:
    """Give the multipart field `file`, or else the body, whatever type it claims.

    The block is ended if the client leaves. The file's name, or None, is left in
    `request.state.file_name`.

    Args:
        request: A request whose body is unread.
        ticket: Charged with the memory or disk that the file takes.
        settings: The limits.
        max_bytes: A limit in place of `max_upload_bytes`.
    """
    body = read_body(request, settings, max_bytes or settings.max_upload_bytes)
    with closing(Spool(ticket)) as spool:
        async for piece in await _content(request, body):
            spool.write(piece)
        ticket.record.mark("upload")
        async with evicted_on_leaving(request, ticket):
            yield spool.rewound()


@asynccontextmanager
async def evicted_on_leaving(request: Request, ticket: Ticket) -> AsyncIterator[None]:
    """End a block if the client of a request, whose body has been read, goes away."""
    tasks: list[asyncio.Task[None]] = []

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        ticket.evict(ClientLeftError())

    loop = asyncio.get_running_loop()
    timer = loop.call_later(_WATCH_AFTER_S, lambda: tasks.append(loop.create_task(watch())))
    try:
        yield
    finally:
        timer.cancel()
        for task in tasks:
            task.cancel()


async def _content(request: Request, body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    def set_name(name: str | None) -> None:
        request.state.file_name = name

    disposition = request.headers.get("content-disposition")
    set_name(file_name_in(disposition) if disposition else None)
    content_type = request.headers.get("content-type", "")
    if not content_type.lower().startswith("multipart/form-data"):
        return body
    start = await anext(body, b"")

    async def whole() -> AsyncIterator[bytes]:
        yield start
        async for piece in body:
            yield piece

    # Some clients label a bare file as a form.
    is_form = start.lstrip(b"\r\n")[:1] in {b"-", b""}
    return form_file(content_type, whole(), set_name) if is_form else whole()
