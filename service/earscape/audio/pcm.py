"""Headerless samples, arriving in chunks that may end inside a sample."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earscape.audio.blocks import Block
from earscape.audio.enums import Encoding
from earscape.errors import InvalidOptionError

_TYPE_AND_SCALE = {Encoding.PCM_S16LE: ("<i2", 2**-15), Encoding.PCM_F32LE: ("<f4", 1.0)}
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
        return np.dtype(_TYPE_AND_SCALE[self.encoding][0]).itemsize * self.channels


class PcmDecoder:
    """Turns chunks of interleaved samples into blocks."""

    def __init__(self, form: PcmFormat) -> None:
        self._form = form
        self._held, self._started = bytearray(), False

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
        """Hold a chunk."""
        self._held += chunk

    def take(self) -> Block:
        """Return the samples that are complete in every channel."""
        dtype, scale = _TYPE_AND_SCALE[self._form.encoding]
        data = self._held
        if not self._started and data.startswith((b"RIFF", b"RF64", b"OggS", b"fLaC")):
            raise InvalidOptionError(
                "This audio has a header, but encoding says that it has none. Post a file without "
                "encoding, sample_rate and channels; in a stream, send its samples alone."
            )
        self._started = self._started or bool(data)
        whole = len(data) - len(data) % self._form.bytes_per_sample
        self._held = data[whole:]
        with np.errstate(invalid="ignore"):  # NaN is refused further on, by name
            samples = np.frombuffer(memoryview(data)[:whole], dtype) * np.float32(scale)
        return Block(samples.reshape(-1, self._form.channels), self._form.rate_hz)
