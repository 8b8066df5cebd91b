"""A change of sample rate that leaves a constant signal constant."""

import math

import numpy as np
import soxr

from earscape.audio.arrays import Floats

_EDGE_SAMPLES = 128  # at the lower rate: more than half the length of the filter


class Resampler:
    """Resamples one channel, block by block.

    soxr takes the signal to be zero beyond its ends, which turns a dead microphone's offset into
    a click at each. So the first and last samples are held for a moment, which is then cut off.
    """

    def __init__(self, source_rate_hz: int, rate_hz: int) -> None:
        self._ratio = rate_hz / source_rate_hz
        self._stream = None
        if source_rate_hz != rate_hz:
            self._stream = soxr.ResampleStream(source_rate_hz, rate_hz, 1)
        # The lead-in must be a whole number of samples at both rates.
        common_hz = math.gcd(source_rate_hz, rate_hz)
        periods = math.ceil(_EDGE_SAMPLES * common_hz / min(source_rate_hz, rate_hz))
        self._edge_samples = periods * source_rate_hz // common_hz
        self._returned = -periods * rate_hz // common_hz
        self._received = 0
        self._last_value = np.float32(0)

    def push(self, samples: Floats, *, last: bool = False) -> Floats:
        """Return the samples that are ready, and with `last` all that remain."""
        if self._stream is None:
            return samples
        pieces = []
        if len(samples):
            if not self._received:
                pieces.append(self._stream.resample_chunk(np.full(self._edge_samples, samples[0])))
            self._received += len(samples)
            self._last_value = samples[-1]
            pieces.append(self._stream.resample_chunk(np.ascontiguousarray(samples)))
        if last:
            lead_out = np.full(self._edge_samples, self._last_value)
            pieces.append(self._stream.resample_chunk(lead_out, last=True))
        pieces = [piece for piece in pieces if len(piece)] or [samples[:0]]
        output: Floats = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        start = self._returned
        self._returned += len(output)
        return output[max(0, -start) : max(0, int(self._received * self._ratio + 0.5) - start)]
