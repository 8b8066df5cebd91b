"""Decoded blocks to checked mono samples at a model's rate."""

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block
from earscape.audio.channels import StrongestChannel, check_channel
from earscape.audio.limits import MIN_DURATION_S, Limits
from earscape.audio.resampler import Resampler
from earscape.errors import DamagedAudioError, EmptyAudioError

# Float recorders keep peaks above full scale, but not 36 dB above it.
_MAX_PEAK = 64
CLIPPING_LEVEL = 0.98  # the largest value of µ-law
CLIPPED_SHARE = 0.001


class MonoStream:
    """Checks samples, picks a channel and resamples, block by block."""

    def __init__(self, rate_hz: int, limits: Limits, channel: int | None = None) -> None:
        self._rate_hz = rate_hz
        self._limits = limits
        self._channel = channel
        self._source_rate_hz = rate_hz
        self._source_channels = 0
        self._source_samples = 0
        self._clipped_samples = 0
        self._peak = 0.0
        self._selector: StrongestChannel | None = None
        self._resampler: Resampler | None = None

    @property
    def duration_s(self) -> float:
        """The length of the audio so far."""
        return self._source_samples / self._source_rate_hz

    @property
    def clipped(self) -> bool:
        """Whether enough samples reached full scale to distort the sound."""
        return self._clipped_samples > CLIPPED_SHARE * self._source_samples

    @property
    def channel(self) -> int:
        """The channel, from 0, that was followed for most of the audible time."""
        return self._selector.most_followed if self._selector else self._channel or 0

    def push(self, block: Block) -> Floats:
        """Return the samples that are ready."""
        count, channels = block.samples.shape
        self._limits.check(block.rate_hz, channels, self._source_samples + count)
        if not self._source_channels:
            self._start(block.rate_hz, channels)
        self._source_samples += count
        return self._convert(block.samples, last=False)

    def finish(self) -> Floats:
        """Return the samples that were held back."""
        if self._source_samples < int(MIN_DURATION_S * self._source_rate_hz):
            raise EmptyAudioError(
                f"The audio is too short: it has {self._source_samples} samples "
                f"({self.duration_s:.3f} s), and at least {MIN_DURATION_S} s is needed."
            )
        return self._convert(np.empty((0, self._source_channels), np.float32), last=True)

    def _start(self, rate_hz: int, channels: int) -> None:
        check_channel(self._channel, channels)
        self._source_rate_hz = rate_hz
        self._source_channels = channels
        if self._channel is None and channels > 1:
            self._selector = StrongestChannel(rate_hz, channels)
        if rate_hz != self._rate_hz:
            self._resampler = Resampler(rate_hz, self._rate_hz)

    def _convert(self, samples: Floats, *, last: bool) -> Floats:
        if self._selector:
            peak = _checked_peak(samples)
            mono = self._selector.push(samples, last=last)
        else:
            mono = np.ascontiguousarray(samples[:, self._channel or 0])
            peak = _checked_peak(mono)
        self._peak = max(self._peak, peak)  # of all blocks, since the selector holds samples back
        if self._peak >= CLIPPING_LEVEL:
            self._clipped_samples += int(np.count_nonzero(np.abs(mono) >= CLIPPING_LEVEL))
        return self._resampler.push(mono, last=last) if self._resampler else mono


def _checked_peak(samples: Floats) -> float:
    peak = float(np.maximum(samples.max(initial=0), -samples.min(initial=0)))
    if not np.isfinite(peak):
        raise DamagedAudioError(
            "The audio has NaN or infinite samples; check its encoding, or export it again."
        )
    if peak > _MAX_PEAK:
        raise DamagedAudioError(
            f"Float samples reach {peak:.6g}, but full scale is 1; "
            "if they are on the 16-bit scale, divide them by 32768."
        )
    return peak
