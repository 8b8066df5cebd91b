"""Headerless samples, arriving in chunks that may end inside a sample."""

from dataclasses import dataclass

import numpy as np

from earscape.audio.blocks import Block
from earscape.choices import Encoding

_TYPE_AND_SCALE = {Encoding.PCM_S16LE: ("<i2", 2**-15), Encoding.PCM_F32LE: ("<f4", 1.0)}


@dataclass(frozen=True)
class PcmFormat:
    """What a header would have said."""

    encoding: Encoding
    rate_hz: int
    channels: int


class PcmDecoder:
    """Turns chunks of interleaved samples into blocks."""

    def __init__(self, form: PcmFormat) -> None:
        self._form = form
        self._rest = b""

    def push(self, chunk: bytes) -> Block:
        """Return the samples that are now complete in every channel."""
        dtype, scale = _TYPE_AND_SCALE[self._form.encoding]
        data = self._rest + chunk
        whole = len(data) - len(data) % (np.dtype(dtype).itemsize * self._form.channels)
        self._rest = data[whole:]
        with np.errstate(invalid="ignore"):  # NaN is refused further on, by name
            samples = np.frombuffer(data[:whole], dtype) * np.float32(scale)
        return Block(samples.reshape(-1, self._form.channels), self._form.rate_hz)
