"""The one streaming path: blocks of audio in, frames of features out."""

from collections.abc import Iterable, Iterator

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block
from earscape.audio.level import FLOOR_DBFS, LevelMeter
from earscape.audio.limits import Limits
from earscape.audio.mono import MonoStream
from earscape.audio.options import AudioOptions
from earscape.features.frames import Frames
from earscape.features.kinds import AudioFeatures


class FeatureStream:
    """Listens to one stream, in memory that does not grow with its length."""

    def __init__(self, features: AudioFeatures, options: AudioOptions, limits: Limits) -> None:
        self._features = features
        self._extract = features.extractor()
        self._gain_db = options.gain_db
        self._mono = MonoStream(features.sample_rate_hz, limits, options.channel)
        self._level = LevelMeter()
        self._unframed = np.empty(0, np.float32)
        self._framed = False

    @property
    def duration_s(self) -> float:
        """The length of the audio so far."""
        return self._mono.duration_s

    @property
    def clipped(self) -> bool:
        """Whether the audio so far is clipped."""
        return self._mono.clipped

    @property
    def level_dbfs(self) -> float:
        """The level of the audio so far, as the model hears it."""
        return max(FLOOR_DBFS, self._level.dbfs + self._gain_db)

    def listen(self, blocks: Iterable[Block]) -> Iterator[Frames]:
        """Yield the frames of a stream that ends."""
        yield from map(self.push, blocks)
        yield self.finish()

    def push(self, block: Block) -> Frames:
        """Return the frames that this block completes."""
        return self._frame(self._mono.push(block))

    def finish(self) -> Frames:
        """Return the frames that were held back."""
        frames = self._frame(self._mono.finish(), last=True)
        self._level.push(self._unframed[None])
        return frames

    def _frame(self, samples: Floats, *, last: bool = False) -> Frames:
        if len(self._unframed):
            samples = np.concatenate([self._unframed, samples])
        if last and not self._framed:  # a clip may be shorter than one long frame
            missing = max(0, self._features.frame_samples - len(samples))
            samples = np.pad(samples, (0, missing), "symmetric")
        gain = np.float32(10 ** (self._gain_db / 20))
        values = self._extract(samples * gain if self._gain_db else samples)
        used = len(values) * self._features.hop_samples
        self._unframed, self._framed = samples[used:], self._framed or used > 0
        cells = samples[:used].reshape(-1, self._features.hop_samples)
        return Frames(values, self._level.push(cells))
