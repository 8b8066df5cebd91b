"""Electrical noises, made without training's own simulations of them."""

import numpy as np

from earscape_training.augment.effects import gain, normalise
from tests.support.sounds import RATE

_TIME_S = np.arange(20 * RATE) / RATE


def at(samples, level_dbfs):
    return normalise(samples) * np.float32(gain(level_dbfs))


def _tone(pitch_hz, partials):
    phases = np.random.default_rng(0).uniform(0, 6, len(partials))
    return sum(
        amplitude * np.sin(2 * np.pi * order * pitch_hz * _TIME_S + phase)
        for (order, amplitude), phase in zip(partials.items(), phases, strict=True)
    )


def _pink():
    slope = np.maximum(np.fft.rfftfreq(len(_TIME_S), 1 / RATE), 20) ** -0.5
    return np.fft.irfft(np.fft.rfft(np.random.default_rng(1).normal(size=len(_TIME_S))) * slope)


HUMS = {
    "mains hum": lambda: _tone(50, {1: 1, 3: 0.5}),
    "mains buzz": lambda: _tone(120, {k: k**-0.7 for k in range(1, 58)}),
    "dimmer": lambda: _tone(100, {k: 1 / k for k in range(1, 70)}),
    "phone": lambda: (_TIME_S * 216.67 % 1 < 1 / 8) - 1 / 8,
}


def hum(kind, level_dbfs):
    """Return 20 s of it, 10 dB above a microphone's hiss."""
    return at(HUMS[kind](), level_dbfs) + at(_pink(), level_dbfs - 10)
