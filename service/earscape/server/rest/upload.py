"""A request's body as a seekable file that is gone when the request ends."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, TypeVar, cast

from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from earscape.errors import (
    ClientLeftError,
    IdleTimeoutError,
    InvalidOptionError,
    LimitExceededError,
)
from earscape.settings import Settings

_T = TypeVar("_T")

# A larger body goes to a temporary file that has no name on the disk.
_IN_MEMORY_BYTES = 2 << 20


@asynccontextmanager
async def uploaded(request: Request, settings: Settings) -> AsyncIterator[BinaryIO]:
    """Give the multipart field `file`, or else the body, whatever type it claims."""
    declared = int(request.headers.get("content-length", 0))
    _check_size(declared, settings.max_upload_bytes)
    rest = _limited(request, settings)
    start = await anext(rest, b"")
    chunks = _joined(start, rest)
    claims_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    if claims_form and start.lstrip(b"\r\n")[:1] in {b"-", b""}:
        async with _form_file(request, chunks) as field:
            yield field
        return
    is_small = 0 < declared <= _IN_MEMORY_BYTES  # and then each of a decoder's reads costs less
    with BytesIO() if is_small else SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        async for chunk in chunks:
            file.write(chunk)
        file.seek(0)
        yield cast("BinaryIO", file)


async def while_connected(request: Request, work: Coroutine[Any, Any, _T]) -> _T:
    """Wait for the work on an upload, but stop it if its client goes away."""
    task = asyncio.create_task(work)
    try:
        while not (await asyncio.wait([task], timeout=0.25))[0]:
            if await request.is_disconnected():
                raise ClientLeftError
        return task.result()
    finally:
        if task.cancel():
            await asyncio.wait([task])


@asynccontextmanager
async def _form_file(request: Request, chunks: AsyncGenerator[bytes]) -> AsyncIterator[BinaryIO]:
    try:
        form = await MultiPartParser(request.headers, chunks, max_files=1, max_fields=20).parse()
    except (MultiPartException, ValueError) as error:
        raise InvalidOptionError(
            "The multipart form cannot be read; send one file, with a file name, as `file`."
        ) from error
    try:
        field = form.get("file")
        # An option in the form would otherwise be ignored without a word.
        if not isinstance(field, UploadFile) or len(form.multi_items()) > 1:
            raise InvalidOptionError(
                "A multipart form must have one field, `file`, that holds a file "
                "(curl -F file=@clip.wav); options go in the query string."
            )
        yield field.file
    finally:
        await form.close()


async def _limited(request: Request, settings: Settings) -> AsyncIterator[bytes]:
    """Yield the body, unless it is too large, stalls, or trickles in."""
    loop, body, size = asyncio.get_running_loop(), request.stream(), 0
    started = loop.time()
    while True:
        earned = started + size / settings.min_upload_bytes_per_s
        try:
            async with asyncio.timeout_at(min(loop.time(), earned) + settings.idle_timeout_s):
                chunk = await anext(body)
        except TimeoutError as error:
            raise IdleTimeoutError(
                f"The upload stalled, or fell below {settings.min_upload_bytes_per_s:g} bytes a "
                "second; try again, or send live audio to /v1/stream."
            ) from error
        except ClientDisconnect as error:
            raise ClientLeftError from error
        if not chunk:
            return
        size += len(chunk)
        _check_size(size, settings.max_upload_bytes)
        yield chunk


async def _joined(start: bytes, rest: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
    yield start
    async for chunk in rest:
        yield chunk


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise LimitExceededError(
            f"The upload is larger than the limit of {max_bytes} bytes; compress or split it, "
            "or raise EARSCAPE_MAX_UPLOAD_BYTES."
        )
