"""Mono samples from a stream whose rate may change, as when a phone moves to a headset."""

import math

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block
from earscape.audio.limits import MIN_DURATION_S, Limits
from earscape.audio.mono import MonoStream


class MonoChain:
    """A `MonoStream` for each run of blocks of one rate, joined without a gap or a drift."""

    def __init__(self, rate_hz: int, limits: Limits, channel: int | None = None) -> None:
        self._rate_hz = rate_hz
        self._limits = limits
        self._channel = channel
        self._stream = MonoStream(rate_hz, limits, channel)
        self._source: tuple[int, int] | None = None  # the present run's rate and channels
        self._earlier_s = 0.0
        self._clipped_earlier = False
        self._returned = 0

    @property
    def duration_s(self) -> float:
        """The length of the audio so far."""
        return self._earlier_s + self._stream.duration_s

    @property
    def clipped(self) -> bool:
        """Whether enough samples of any run reached full scale to distort the sound."""
        return self._clipped_earlier or self._stream.clipped

    @property
    def channel(self) -> int:
        """The channel, from 0, that the present run has mostly followed."""
        return self._stream.channel

    def push(self, block: Block) -> Floats:
        """Return the samples that are ready."""
        if self._source and self._source[0] != block.rate_hz:
            rest = self._end_run(*self._source)
            return np.concatenate([rest, self.push(block)])
        self._source = (block.rate_hz, block.samples.shape[1])
        samples = self._stream.push(block)
        self._returned += len(samples)
        return samples

    def finish(self) -> Floats:
        """Return the samples that were held back.

        Raises:
            EmptyAudioError: All of the audio together is too short.
        """
        if self._source and self._earlier_s and self.duration_s >= MIN_DURATION_S:
            return self._end_run(*self._source)
        return self._stream.finish()

    def _end_run(self, source_rate_hz: int, channels: int) -> Floats:
        self._earlier_s = self.duration_s
        self._clipped_earlier = self.clipped
        # Padding lets even the shortest run end. It is cut off again.
        padding = np.zeros((math.ceil(MIN_DURATION_S * source_rate_hz), channels), np.float32)
        padded = [self._stream.push(Block(padding, source_rate_hz)), self._stream.finish()]
        owed = max(0, round(self._earlier_s * self._rate_hz) - self._returned)
        rest = np.concatenate(padded)[:owed]
        self._returned += len(rest)
        self._stream = MonoStream(self._rate_hz, self._limits, self._channel)
        self._source = None
        return rest
