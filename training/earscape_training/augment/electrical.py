"""Simulated noises of mains, phones and recorders themselves, which belong to no scene."""

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment.effects import (
    RATE_HZ,
    choose,
    coloured,
    log_uniform,
    mix,
    normalise,
    wander,
)
from earscape_training.augment.synthesis import harmonics, noise

_GSM_FRAME_HZ = 216.67
_PARTIALS = 160


def interference(rng: Generator, length: int) -> Floats:
    """Return any hum, buzz or whine, over some hiss."""
    source = choose(rng, (mains_hum, mains_hum, pulse_buzz, recorder_noise))
    tone = source(rng, length)
    if rng.random() < 0.5:
        tone = coloured(rng, tone, 4)
    floor = noise(rng, length, log_uniform(rng, 20, 4000), rng.uniform(0, 1.2))
    return mix(tone, floor, rng.uniform(0, 25) if rng.random() < 0.7 else rng.uniform(25, 70))


def hiss(rng: Generator, length: int) -> Floats:
    """Return noise that is white, or nearly so."""
    return noise(rng, length, log_uniform(rng, 100, 8000), rng.uniform(-0.2, 0.45))


def mains_hum(rng: Generator, length: int) -> Floats:
    """Return 50 or 60 Hz or their double: a few partials from a field, or many from a dimmer."""
    pitch_hz = choose(rng, (50, 60, 100, 120)) * rng.uniform(0.99, 1.01)
    orders = np.arange(1, _PARTIALS + 1)
    amplitudes = rng.lognormal(0, rng.uniform(0, 1), _PARTIALS) / orders ** rng.uniform(0.2, 1.8)
    if rng.random() < 0.4:  # a transformer's odd harmonics
        amplitudes[1::2] *= choose(rng, (0, 0.1))
    if rng.random() < 0.4:
        amplitudes[rng.integers(1, 10) :] = 0
    return harmonics(rng, np.full(length, pitch_hz), amplitudes.astype(np.float32))


def pulse_buzz(rng: Generator, length: int) -> Floats:
    """Return the pulses of a phone's radio or of a power supply, at a rate that a clock holds."""
    pitch_hz = _GSM_FRAME_HZ if rng.random() < 0.35 else log_uniform(rng, 40, 1200)
    orders = np.arange(1, _PARTIALS + 1)
    amplitudes = np.abs(np.sinc(orders * choose(rng, (0.02, 0.05, 0.125, 0.25, 0.5))))
    buzz = harmonics(rng, np.full(length, pitch_hz), amplitudes.astype(np.float32))
    if rng.random() < 0.3:
        return normalise(buzz * (0.02 + (wander(rng, length, rng.uniform(2, 10)) > -0.5)))
    return buzz


def recorder_noise(rng: Generator, length: int) -> Floats:
    """Return the bursts of whine and clicks that a recorder makes as it writes to its card."""
    time_s = np.arange(length) / RATE_HZ
    phase = (time_s * log_uniform(rng, 0.7, 30) + rng.random()) % 1
    writing = phase < rng.uniform(0.05, 0.8)
    amplitudes = rng.lognormal(0, 1, 40) / np.arange(1, 41) ** rng.uniform(0, 1.2)
    pitch_hz = np.full(length, log_uniform(rng, 60, 2000))
    whine = harmonics(rng, pitch_hz, amplitudes.astype(np.float32))
    clicks = np.diff(writing.astype(np.float32), prepend=0) * log_uniform(rng, 1, 60)
    return normalise(whine * (writing + 0.02) + clicks)
