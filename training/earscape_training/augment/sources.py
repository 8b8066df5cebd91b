"""Talkers and rooms, which every task mixes into its examples."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment import synthesis
from earscape_training.augment.effects import (
    RATE_HZ,
    change_speed,
    gain,
    log_uniform,
    normalise,
    reverberate,
)
from earscape_training.data.corpus import Pool, Recording


class Rooms:
    """Measured impulse responses (label `rir`) where the corpus has them, and simulated ones."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        responses = [r for r in recordings if r.label == "rir"]
        self._small = Pool(r for r in responses if r.place == "small_room")
        self._large = Pool(r for r in responses if r.place == "large_room")

    def small(self, rng: Generator, samples: Floats) -> Floats:
        """Play a sound in a living room or an office."""
        if self._small and rng.random() < 0.5:
            return reverberate(samples, self._measured(rng, self._small))
        response = synthesis.room_response(rng, rng.uniform(0.15, 0.6), rng.uniform(-6, 14))
        return reverberate(samples, response)

    def large(self, rng: Generator, samples: Floats) -> Floats:
        """Play a sound in a hall, a church or a station."""
        if self._large and rng.random() < 0.7:
            return reverberate(samples, self._measured(rng, self._large))
        response = synthesis.room_response(rng, rng.uniform(1.1, 4), rng.uniform(-12, 3))
        return reverberate(samples, response)

    def any(self, rng: Generator, samples: Floats) -> Floats:
        """Play a sound in a room of either size."""
        return (self.small if rng.random() < 0.65 else self.large)(rng, samples)

    @staticmethod
    def _measured(rng: Generator, pool: Pool) -> Floats:
        return change_speed(pool.pick(rng).samples[: 3 * RATE_HZ], log_uniform(rng, 0.85, 1.18))


class Talkers:
    """One, a few or a crowd of the corpus's clean talkers (label `speech`)."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.pool = Pool(r for r in recordings if r.label == "speech")

    def one(self, rng: Generator, length: int) -> Floats:
        """Return one talker, sometimes with a longer pause than read speech has."""
        samples = self.pool.excerpt(rng, length, 1.15)
        if rng.random() < 0.12:
            start = int(rng.integers(length))
            samples[start : start + int(rng.uniform(0.1, 0.4) * length)] *= 0.003
        return samples

    def several(self, rng: Generator, length: int, count: int, spread_db: float) -> Floats:
        """Return `count` people talking at once."""
        speed = 1.15 if count < 4 else 1  # resampling a whole crowd costs more than it teaches
        voices = (self.pool.excerpt(rng, length, speed) for _ in range(count))
        return normalise(sum(v * np.float32(gain(rng.uniform(0, spread_db))) for v in voices))
