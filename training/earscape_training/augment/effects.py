"""What happens to a sound on its way to a microphone."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import scipy.fft
import soxr
from numpy.random import Generator
from numpy.typing import ArrayLike

from earscape.audio.arrays import Floats
from earscape_training.data.clip import RATE_HZ as RATE_HZ  # noqa: PLC0414 (every sound here has it)
from earscape_training.data.levels import rms

_T = TypeVar("_T")


def choose(rng: Generator, options: Sequence[_T]) -> _T:
    """Pick one option."""
    return options[int(rng.integers(len(options)))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(low * (high / low) ** rng.random())


def gain(db: float) -> float:
    """Return the amplitude ratio of a number of decibels."""
    return float(10 ** (db / 20))


def normalise(samples: ArrayLike) -> Floats:
    """Scale to unit RMS."""
    floats = np.asarray(samples, np.float32)
    return floats / np.float32(rms(floats))


def mix(front: Floats, back: Floats, ratio_db: float) -> Floats:
    """Put `front` at `ratio_db` above `back`, at unit RMS."""
    return normalise(front * np.float32(gain(ratio_db) * rms(back) / rms(front)) + back)


def change_speed(samples: Floats, speed: float) -> Floats:
    """Play faster or slower, which moves pitch and spectrum too."""
    if speed == 1:
        return samples
    return np.asarray(soxr.resample(samples, RATE_HZ * speed, RATE_HZ, "LQ"), np.float32)


def resample(samples: Floats, rate_hz: int) -> Floats:
    """Go to a model's own rate, with the filter that the service uses."""
    return np.asarray(soxr.resample(samples, RATE_HZ, rate_hz), np.float32)


def reverberate(samples: Floats, response: Floats) -> Floats:
    """Convolve around a circle, so that the room already rings when the excerpt starts."""
    size = len(samples)
    spectrum = scipy.fft.rfft(samples) * scipy.fft.rfft(response[:size], size)
    return normalise(scipy.fft.irfft(spectrum, size))


def frequencies_hz(length: int) -> Floats:
    """Return the frequency of each bin that `filtered` takes a gain for."""
    return np.fft.rfftfreq(length, 1 / RATE_HZ).astype(np.float32)


def filtered(samples: Floats, gains: Floats) -> Floats:
    """Scale each frequency, and return at unit RMS."""
    return normalise(scipy.fft.irfft(scipy.fft.rfft(samples) * gains, len(samples)))


def low_pass(hz: Floats, corner_hz: float, order: float) -> Floats:
    """Return gains that fall by 6 dB an octave for each `order` above the corner."""
    return np.asarray((1 + (hz / corner_hz) ** 2) ** (-order / 2), np.float32)


def wander(rng: Generator, length: int, rate_hz: float) -> Floats:
    """Return a random curve of about unit variance that turns `rate_hz` times a second."""
    count = int(length / RATE_HZ * rate_hz) + 3
    positions = rng.random() + np.arange(length) * (rate_hz / RATE_HZ)
    return np.interp(positions, np.arange(count), rng.normal(0, 1.2, count)).astype(np.float32)


def waver(rng: Generator, samples: Floats, depth: float) -> Floats:
    """Play a sound at a speed that wanders by about `depth`, as an engine's does under load."""
    speeds = np.exp(depth * wander(rng, len(samples), rng.uniform(0.7, 4)), dtype=np.float64)
    positions = np.cumsum(speeds) / speeds.mean()
    return normalise(np.interp(positions, np.arange(len(samples)), samples))


def coloured(rng: Generator, samples: Floats, depth_db: float) -> Floats:
    """Give a sound a random, smooth frequency response."""
    knots_hz = (0, 100, 200, 400, 800, 1600, 3200, 8000)
    knots = 10 ** (rng.normal(0, depth_db, len(knots_hz)) / 20)
    return filtered(samples, np.interp(frequencies_hz(len(samples)), knots_hz, knots).astype("f4"))


def power_between(samples: Floats, low_hz: float, high_hz: float) -> float:
    """Return a number proportional to the power in a band, which is never quite 0."""
    low, high = (int(hz * len(samples) / RATE_HZ) for hz in (low_hz, high_hz))
    return float(np.square(np.abs(scipy.fft.rfft(samples)[low:high])).sum()) + 1e-6
