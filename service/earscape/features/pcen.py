"""Per-channel energy normalisation of a linear spectrum (Lostanlen and others, 2019)."""

from typing import Literal

import numpy as np
from pydantic import Field

from earscape.audio.arrays import Floats
from earscape.features.spectrum import Extractor, Framing, SpectrumTap, spectra


class PcenSettings(Framing, frozen=True):
    """Each bin is (magnitude / (floor + its running mean)^gain + bias)^power - bias^power."""

    kind: Literal["pcen"] = "pcen"
    smoothing: float = Field(default=0.025, gt=0, le=1, description="A new frame's weight.")
    gain: float = Field(default=0.98, ge=0, le=1)
    bias: float = Field(default=2, ge=0)
    power: float = Field(default=0.5, gt=0, le=1)
    floor: float = Field(default=1e-6, gt=0)

    @property
    def width(self) -> int:
        """The number of values in a frame."""
        return self.fft_samples // 2 + 1

    def extractor(self, tap: SpectrumTap | None = None) -> Extractor:
        """Return the extractor for one stream."""
        return _Pcen(self, tap)


class _Pcen:
    def __init__(self, settings: PcenSettings, tap: SpectrumTap | None) -> None:
        self._tap = tap
        self._settings = settings
        self._mean = np.zeros(settings.width, np.float32)
        self._frames = 0

    def __call__(self, samples: Floats) -> Floats:
        settings = self._settings
        magnitudes = np.concatenate(list(spectra(samples, settings, self._tap)))
        if settings.remove_dc_offset:
            magnitudes[:, 0] = 0  # only rounding is left in it, which would be normalised too
        means = np.empty_like(magnitudes)
        for frame, mean in zip(magnitudes, means, strict=True):
            self._frames += 1
            # A plain mean at first, so that the start of a stream is no onset.
            self._mean += max(settings.smoothing, 1 / self._frames) * (frame - self._mean)
            mean[:] = self._mean
        normalised = magnitudes * (means + settings.floor) ** -settings.gain
        compressed = (normalised + settings.bias) ** settings.power - settings.bias**settings.power
        return np.asarray(compressed, np.float32)
