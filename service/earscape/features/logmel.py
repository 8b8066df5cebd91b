"""The log-mel spectrogram. Its default settings are YAMNet's."""

from functools import cache, partial
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from earscape.audio.arrays import Floats
from earscape.features.spectrum import Extractor, Framing, SpectrumTap, spectra

_STRIP_BANDS = 16


class MelSettings(Framing, frozen=True):
    """How the bins of a spectrum are pooled into bands."""

    bands: int = Field(default=64, gt=0, le=1024)
    low_hz: float = Field(default=125, ge=0)
    high_hz: float = 7500
    log_offset: float = Field(default=0.001, gt=0)

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if not self.low_hz < self.high_hz <= self.sample_rate_hz / 2:
            raise ValueError("needs low_hz < high_hz <= half of sample_rate_hz")
        return self


class LogMelSettings(MelSettings, frozen=True):
    """How samples become frames of log(mel magnitude + `log_offset`)."""

    kind: Literal["log_mel"] = "log_mel"

    @property
    def width(self) -> int:
        """The number of values in a frame."""
        return self.bands

    def extractor(self, tap: SpectrumTap | None = None) -> Extractor:
        """Return the extractor for one stream."""
        return partial(log_mel, settings=self, tap=tap)


def log_mel(samples: Floats, settings: MelSettings, tap: SpectrumTap | None = None) -> Floats:
    """Return (frames, bands) for each whole frame in `samples`."""
    return compress(mel_magnitudes(samples, settings, tap), settings)


def compress(magnitudes: Floats, settings: MelSettings) -> Floats:
    """Return log(magnitudes + `log_offset`), which is what models read."""
    shifted = magnitudes + np.float32(settings.log_offset)
    np.log(shifted, out=shifted)
    return shifted


def mel_magnitudes(
    samples: Floats, settings: MelSettings, tap: SpectrumTap | None = None
) -> Floats:
    """Return (frames, bands) before the logarithm, where a filter is still a multiplication."""
    count = max(0, (len(samples) - settings.frame_samples) // settings.hop_samples + 1)
    magnitudes = np.empty((count, settings.bands), np.float32)
    strips = _strips(settings)
    start = 0
    for batch in spectra(samples, settings, tap):
        rows = magnitudes[start : start + len(batch)]
        for bins, bands, weights in strips:
            np.matmul(batch[:, bins], weights, out=rows[:, bands])
        start += len(batch)
    return magnitudes


def band_centres_hz(settings: MelSettings) -> NDArray[np.float64]:
    """Return the frequency at which each band peaks."""
    return 700 * np.expm1(_band_edges_mel(settings)[1:-1] / 1127)


@cache
def band_power_weights(settings: MelSettings) -> Floats:
    """Return the weight of each band's square in a frame's power."""
    bins = np.gradient(band_centres_hz(settings)) * settings.fft_samples / settings.sample_rate_hz
    # Parseval's theorem for a Hann taper, taking each band's bins to be equally strong.
    weights = 2 / (bins * settings.fft_samples * settings.frame_samples * 3 / 8)
    return np.asarray(weights, np.float32)


def _htk_mel(hz: ArrayLike) -> NDArray[np.float64]:
    return 1127 * np.log1p(np.asarray(hz, np.float64) / 700)


def _band_edges_mel(settings: MelSettings) -> NDArray[np.float64]:
    return np.linspace(_htk_mel(settings.low_hz), _htk_mel(settings.high_hz), settings.bands + 2)


@cache
def mel_weights(settings: MelSettings) -> Floats:
    """Return the (bins, bands) triangular weights."""
    edges = _band_edges_mel(settings)
    bins = _htk_mel(np.fft.rfftfreq(settings.fft_samples, 1 / settings.sample_rate_hz))
    weights = 1 - np.abs(bins[:, None] - edges[1:-1]) / (edges[1] - edges[0])
    return np.asarray(weights.clip(min=0), np.float32)


@cache
def _strips(settings: MelSettings) -> list[tuple[slice, slice, Floats]]:
    """Return runs of bands with only the bins that they pool: the other weights are all 0."""
    strips = []
    for first in range(0, settings.bands, _STRIP_BANDS):
        bands = slice(first, first + _STRIP_BANDS)
        weights = mel_weights(settings)[:, bands]
        pooled = weights.sum(axis=1) > 0
        bins = slice(pooled.argmax(), len(pooled) - pooled[::-1].argmax())
        strips.append((bins, bands, weights[bins].copy()))
    return strips
