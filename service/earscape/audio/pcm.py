"""Headerless samples, arriving in chunks that may end inside a sample."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from earscape.audio.blocks import BLOCK_SAMPLES, Block
from earscape.audio.containers.view import FileView
from earscape.audio.enums import Encoding
from earscape.audio.mislabelled import EncodingCheck

_TYPES: dict[Encoding, np.dtype[Any]] = {
    Encoding.PCM_S16LE: np.dtype("<i2"),
    Encoding.PCM_F32LE: np.dtype("<f4"),
}
_PIECE_BYTES = 1 << 16


@dataclass(frozen=True)
class PcmFormat:
    """What a header would have said."""

    encoding: Encoding
    rate_hz: int
    channels: int

    @cached_property
    def bytes_per_sample(self) -> int:
        """The size of one sample of every channel."""
        return _TYPES[self.encoding].itemsize * self.channels

    def block(self, data: bytes | bytearray) -> Block:
        """Convert the samples that are complete in every channel."""
        count = len(data) // self.bytes_per_sample * self.channels
        samples = np.frombuffer(data, _TYPES[self.encoding], count).astype(np.float32)
        if self.encoding == Encoding.PCM_S16LE:
            samples *= np.float32(2**-15)
        return Block(samples.reshape(-1, self.channels), self.rate_hz)


class PcmDecoder:
    """Turns chunks of interleaved samples into blocks."""

    def __init__(self, form: PcmFormat) -> None:
        self._form = form
        self._held = bytearray()
        self._check = EncodingCheck(form.encoding, form.channels)

    @property
    def held_s(self) -> float:
        """The length of what has been added and not yet taken."""
        return len(self._held) / self._form.bytes_per_sample / self._form.rate_hz

    def split(self, chunk: bytes) -> Iterable[bytes]:
        """Cut a chunk into pieces of at most 64 KiB."""
        if len(chunk) <= _PIECE_BYTES:
            return [chunk] if chunk else []
        return (chunk[at : at + _PIECE_BYTES] for at in range(0, len(chunk), _PIECE_BYTES))

    def add(self, chunk: bytes) -> None:
        """Hold a chunk.

        Raises:
            InvalidOptionError: The stream is not in the stated encoding.
        """
        self._check.push(chunk)
        self._held += chunk

    def take(self) -> Block:
        """Return the samples that are complete in every channel."""
        data = self._held
        self._held = data[len(data) - len(data) % self._form.bytes_per_sample :]
        return self._form.block(data)


def read_headerless(view: FileView, form: PcmFormat) -> Iterator[Block]:
    """Yield the audio in a file of headerless samples."""
    check = EncodingCheck(form.encoding, form.channels)
    while chunk := view.read(BLOCK_SAMPLES // form.channels * form.bytes_per_sample):
        check.push(chunk)
        yield form.block(chunk)
