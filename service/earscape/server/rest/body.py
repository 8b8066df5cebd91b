"""A request's body as it arrives, within the limits on its size and pace."""

import asyncio
import zlib
from collections.abc import AsyncIterator

from fastapi import Request
from starlette.requests import ClientDisconnect

from earscape import errors
from earscape.audio.limits import check_inflated
from earscape.settings import Settings

_INFLATED = {"gzip", "x-gzip", "deflate"}
_NOT_INFLATED = {"br", "zstd", "compress"}
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_PIECE_BYTES = 1 << 18


def read_body(request: Request, settings: Settings, max_bytes: int) -> AsyncIterator[bytes]:
    """Return the pieces of a body, with any `Content-Encoding` undone.

    Raises:
        EarscapeError: The body is too large or too slow, cannot be inflated, or is cut off.
    """
    _check_size(int(request.headers.get("content-length", 0)), max_bytes, settings)
    pieces = _received(request, settings, max_bytes)
    encoding = request.headers.get("content-encoding", "").strip().lower()
    if encoding in _NOT_INFLATED:
        raise errors.UnsupportedAudioError(f"Content-Encoding may be gzip, but not {encoding}.")
    return _inflated(pieces, settings, max_bytes) if encoding in _INFLATED else pieces


async def _received(request: Request, settings: Settings, max_bytes: int) -> AsyncIterator[bytes]:
    clock = asyncio.get_running_loop().time
    started_s = clock()
    size = 0
    body = request.stream()
    while True:
        earned_s = started_s + size / settings.min_upload_bytes_per_s
        try:
            async with asyncio.timeout_at(min(clock(), earned_s) + settings.idle_timeout_s):
                piece = await anext(body)
        except TimeoutError as error:
            raise errors.IdleTimeoutError(
                f"The upload stalled, or fell below {settings.min_upload_bytes_per_s:g} bytes a "
                "second; try again, or send live audio to /v1/stream."
            ) from error
        except ClientDisconnect as error:
            raise errors.ClientLeftError from error
        if not piece:
            return
        size += len(piece)
        _check_size(size, max_bytes, settings)
        yield piece


async def _inflated(
    pieces: AsyncIterator[bytes], settings: Settings, max_bytes: int
) -> AsyncIterator[bytes]:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    compressed_bytes = 0
    inflated_bytes = 0
    async for piece in pieces:
        compressed_bytes += len(piece)
        rest = piece
        while rest:
            if inflater.eof:  # a gzip file may have several members
                inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                inflated = inflater.decompress(rest, _PIECE_BYTES)
            except zlib.error as error:
                raise _not_gzip() from error
            rest = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            inflated_bytes += len(inflated)
            _check_size(inflated_bytes, max_bytes, settings)
            check_inflated(compressed_bytes, inflated_bytes)
            yield inflated
            await asyncio.sleep(0)
    if compressed_bytes and not inflater.eof:
        raise _not_gzip()


def _not_gzip() -> errors.DamagedAudioError:
    return errors.DamagedAudioError(
        "The body is cut off, or is not what its Content-Encoding says; send it again."
    )


def _check_size(size: int, max_bytes: int, settings: Settings) -> None:
    if size > max_bytes:
        setting = "UPLOAD" if max_bytes == settings.max_upload_bytes else "MESSAGE"
        raise errors.LimitExceededError(
            f"The upload is larger than the limit of {max_bytes} bytes; compress or split it, "
            f"or raise EARSCAPE_MAX_{setting}_BYTES."
        )
