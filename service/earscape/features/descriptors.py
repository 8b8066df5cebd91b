"""Descriptors for a worn badge: a coarse spectrum and its statistics, without phase or pitch."""

from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats
from earscape.features.logmel import (
    MelSettings,
    band_centres_hz,
    band_power_weights,
    compress,
    mel_magnitudes,
)
from earscape.features.spectrum import Extractor

STATISTICS = ("level_dbfs", "centroid_khz", "flatness")
_SILENT_DBFS = -87


class DescriptorSettings(MelSettings, frozen=True):
    """How samples become frames of log-mel bands followed by `STATISTICS`."""

    kind: Literal["descriptors"] = "descriptors"
    bands: int = 32
    low_hz: float = 50

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of a frame's values."""
        return (*(f"band_{index}" for index in range(self.bands)), *STATISTICS)

    @property
    def width(self) -> int:
        """The number of values in a frame."""
        return self.bands + len(STATISTICS)

    def extractor(self) -> Extractor:
        """Return the extractor for one stream."""
        return lambda samples: describe(mel_magnitudes(samples, self), self)

    def silent(self, frames: Floats) -> NDArray[np.bool_]:
        """Return which frames are digital silence, so that a file of them is flagged like audio."""
        return frames[:, self.bands] < _SILENT_DBFS


def describe(magnitudes: Floats, settings: DescriptorSettings) -> Floats:
    """Return (frames, width) from mel magnitudes."""
    centres_khz, power_weights = band_weights(settings)
    bands = compress(magnitudes, settings)
    ones = np.ones(settings.bands, np.float32)  # a product sums short rows five times as fast
    total = magnitudes @ ones + np.float32(settings.log_offset * settings.bands)
    level_dbfs = 10 * np.log10(np.square(magnitudes) @ power_weights + np.float32(1e-12))
    flatness = np.exp(bands @ ones / settings.bands) * settings.bands / total
    return np.column_stack([bands, level_dbfs, magnitudes @ centres_khz / total, flatness])


@cache
def band_weights(settings: DescriptorSettings) -> tuple[Floats, Floats]:
    """Return each band's centre in kHz, and the weight of its square in a frame's power."""
    return (band_centres_hz(settings) / 1000).astype(np.float32), band_power_weights(settings)
