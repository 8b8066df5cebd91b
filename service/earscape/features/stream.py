"""Blocks of audio to frames of features, for one channel."""

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block
from earscape.audio.level import FLOOR_DBFS, LevelMeter
from earscape.audio.limits import Limits
from earscape.features.a_weighting import AWeighting
from earscape.features.frames import Frames, regular_times
from earscape.features.kinds import AudioFeatures, SpectralFeatures
from earscape.features.mono_chain import MonoChain


class FeatureStream:
    """Extracts a stream's features, in memory that does not grow with its length.

    Args:
        features: What to extract.
        limits: What the audio must keep to.
        channel: The channel to use. None follows the strongest.
        gain_db: Applied before the features are extracted.
        offset_s: The time of the first sample.
        a_weighted: Whether to measure each frame's A-weighted power too. Descriptors have none.
    """

    def __init__(
        self,
        features: AudioFeatures,
        limits: Limits,
        channel: int | None = None,
        gain_db: float = 0,
        offset_s: float = 0,
        *,
        a_weighted: bool = False,
    ) -> None:
        self.mono = MonoChain(features.sample_rate_hz, limits, channel)
        self.frame_count = 0
        self.gain_db = gain_db
        self._features = features
        self._weighting = None
        if a_weighted and isinstance(features, SpectralFeatures):
            self._weighting = AWeighting(features)
            self._extract = features.extractor(self._weighting.add_spectra)
        else:
            self._extract = features.extractor()
        self._offset_s = offset_s
        self._level = LevelMeter()
        self._unframed = np.empty(0, np.float32)

    @property
    def level_dbfs(self) -> float:
        """The level of the audio so far, with the gain applied."""
        return max(FLOOR_DBFS, self._level.dbfs + self.gain_db)

    def push(self, block: Block) -> Frames:
        """Return the frames that this block completes."""
        return self._frame(self.mono.push(block))

    def finish(self) -> Frames:
        """Return the frames that were held back."""
        frames = self._frame(self.mono.finish(), last=True)
        self._level.push(self._unframed[None])
        return frames

    def _frame(self, samples: Floats, *, last: bool = False) -> Frames:
        features = self._features
        if len(self._unframed):
            samples = np.concatenate([self._unframed, samples])
        if last and not self.frame_count:  # a clip may be shorter than one long frame
            missing = max(0, features.frame_samples - len(samples))
            samples = np.pad(samples, (0, missing), "symmetric")
        amplified = samples * np.float32(10 ** (self.gain_db / 20)) if self.gain_db else samples
        values = self._extract(amplified)
        used = len(values) * features.hop_samples
        self._unframed = samples[used:]
        silent = self._level.push(samples[:used].reshape(-1, features.hop_samples))
        powers = None
        if self._weighting:
            powers = self._weighting.powers(amplified[:used].reshape(-1, features.hop_samples))
        times_s = regular_times(self.frame_count, len(values), features.frame_hop_s)
        self.frame_count += len(values)
        return Frames(values, times_s + self._offset_s, silent, powers=powers)
