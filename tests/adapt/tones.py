import numpy as np

from tests.support.sounds import RATE, noise

LOW_HZ = 300
HIGH_HZ = 3000
TOP_HZ = 6500
MIDDLE_HZ = 900  # which the models of pitch never heard, and take for low


def tone(hz, seed=0, seconds=4, spread=0.02):
    pitch_hz = hz * (1 + np.random.default_rng(seed).uniform(-spread, spread))
    wave = np.sin(2 * np.pi * pitch_hz * np.arange(round(seconds * RATE)) / RATE)
    return (0.2 * wave).astype(np.float32) + noise(seconds, seed, 1e-4)


def tones(label, hz, count, first=0):
    return {f"{label}/{hz}-{n}.wav": tone(hz, n) for n in range(first, first + count)}
