"""Simulated devices, applied to mel magnitudes, where a filter is one multiplication a band."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, uniform_filter

from earscape.audio.arrays import Floats
from earscape.features.logmel import (
    MelSettings,
    band_centres_hz,
    band_power_weights,
    mel_magnitudes,
)
from earscape_training.augment.effects import gain, log_uniform

_HISS_FRAMES = 2000


class Microphones:
    """Draws random devices, and records sounds with them."""

    def __init__(self, features: MelSettings) -> None:
        self.features = features
        self._hz = band_centres_hz(features)
        self._power_weights = band_power_weights(features)
        ripples = np.arange(1, 9)[:, None]
        self._ripples = np.cos(np.pi * ripples * np.linspace(0, 1, features.bands)) / ripples
        white = np.random.default_rng(0).standard_normal(_HISS_FRAMES * features.hop_samples, "f4")
        self._hiss_power = np.square(mel_magnitudes(white, features))

    def band_powers(self, magnitudes: Floats) -> Floats:
        """Return the mean power in each band of (frames, bands)."""
        squares = np.einsum("fb,fb->b", magnitudes, magnitudes)
        return np.asarray(squares * self._power_weights / len(magnitudes) + 1e-12, np.float32)

    def response(self, rng: Generator) -> Floats:
        """Draw a device's gain in each band."""
        hz = self._hz
        response = 10 ** (rng.normal(0, 4 * rng.random(), len(self._ripples)) @ self._ripples / 20)
        if rng.random() < 0.08:  # a telephone's handset, which rises towards 3 kHz
            response *= (hz / 700) ** rng.uniform(0, 0.7)
            response /= np.hypot(1, (300 / hz) ** 4) * np.hypot(1, (hz / 3500) ** 25)
        if rng.random() < 0.33:  # a small microphone, or a filter against wind and handling
            response /= np.hypot(1, (log_uniform(rng, 60, 350) / hz) ** rng.uniform(1, 5))
        if rng.random() < 0.2:  # a headset, or a codec that is short of bits
            edge_hz = rng.uniform(3300, 3900) if rng.random() < 0.6 else rng.uniform(3900, 7500)
            response /= np.hypot(1, (hz / edge_hz) ** rng.uniform(12, 70))
        return np.asarray(response, np.float32)

    def record(
        self, rng: Generator, magnitudes: Floats, level_dbfs: float, response: Floats | None = None
    ) -> Floats:
        """Return a sound as a device records it, with the device's own hiss and gain control.

        Args:
            rng: The source of randomness.
            magnitudes: (frames, bands) of a sound at unit RMS.
            level_dbfs: The level of the recording, whatever the response takes away.
            response: The device's gain in each band. The default is a random one.
        """
        if response is None:
            response = self.response(rng)
        powers = self.band_powers(magnitudes)
        heard = magnitudes * (response * np.sqrt(powers.sum() / (powers @ response**2)))
        if rng.random() < 0.5:  # without it, what moves in a band that was cut could still be heard
            start = rng.integers(len(self._hiss_power) - len(heard))
            hiss = self._hiss_power[start : start + len(heard)]
            heard = np.sqrt(heard * heard + hiss * np.float32(gain(-2 * rng.uniform(32, 70))))
        if rng.random() < 0.1:
            heard *= _automatic_gain(rng, heard)
        return np.asarray(heard * np.float32(gain(level_dbfs)))


def suppress_noise(rng: Generator, magnitudes: Floats) -> Floats:
    """Turn steady noise down by spectral subtraction, as phones and hearing aids do."""
    power = uniform_filter(np.square(magnitudes), (int(rng.integers(1, 5)), 3))
    noise = np.quantile(power, 0.3, axis=0) * rng.uniform(1, 3)
    gains = (1 - noise / (power + 1e-12)).clip(min=gain(rng.uniform(-14, -4)))
    return np.asarray(magnitudes * gains, np.float32)


def _automatic_gain(rng: Generator, magnitudes: Floats) -> Floats:
    level = gaussian_filter1d(magnitudes.mean(axis=1), rng.uniform(4, 20)) + 1e-9
    gains = (level / level.mean()) ** -rng.uniform(0.2, 0.6)
    return np.asarray(gains.clip(max=4)[:, None], np.float32)
