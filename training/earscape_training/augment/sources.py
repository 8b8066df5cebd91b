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
from earscape_training.data.clip import ROOM_RESPONSE, SPEECH
from earscape_training.data.corpus import Pool, Recording

_GRAIN_SAMPLES = 2048
_GRAIN_TAPER = np.sin(np.pi * (np.arange(_GRAIN_SAMPLES) + 0.5) / _GRAIN_SAMPLES).astype("f4")
_FEWEST_GRAINS = 6


class Rooms:
    """Measured impulse responses (label `rir`) where the corpus has them, and simulated ones."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        responses = [r for r in recordings if r.label == ROOM_RESPONSE]
        self._small = Pool(r for r in responses if r.place == "small_room")
        self._large = Pool(r for r in responses if r.place == "large_room")

    def small(self, rng: Generator, samples: Floats) -> Floats:
        """Play a sound in a living room or an office."""
        if self._small and rng.random() < 0.45:
            return reverberate(samples, self._measured(rng, self._small))
        response = synthesis.room_response(rng, rng.uniform(0.15, 0.65), rng.uniform(-8, 14))
        return reverberate(samples, response)

    def large(self, rng: Generator, samples: Floats) -> Floats:
        """Play a sound in a hall, a church or a station."""
        if self._large and rng.random() < 0.7:
            return reverberate(samples, self._measured(rng, self._large))
        response = synthesis.room_response(rng, rng.uniform(1, 4), rng.uniform(-12, 3))
        return reverberate(samples, response)

    def any(self, rng: Generator, samples: Floats) -> Floats:
        """Play a sound in a room of either size."""
        return (self.small if rng.random() < 0.65 else self.large)(rng, samples)

    @staticmethod
    def cabin(rng: Generator, samples: Floats) -> Floats:
        """Play a sound in a car, where reflections are strong and die at once."""
        response = synthesis.room_response(rng, rng.uniform(0.05, 0.16), rng.uniform(-12, 6))
        return reverberate(samples, response)

    @staticmethod
    def _measured(rng: Generator, pool: Pool) -> Floats:
        return change_speed(pool.pick(rng).samples[: 3 * RATE_HZ], log_uniform(rng, 0.85, 1.18))


class Talkers:
    """One, a few or a crowd of the corpus's clean talkers (label `speech`)."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.pool = Pool(r for r in recordings if r.label == SPEECH)

    def one(self, rng: Generator, length: int) -> Floats:
        """Return one talker, sometimes with a longer pause than read speech has."""
        samples = self.pool.excerpt(rng, length, 1.18)
        if rng.random() < 0.22:
            start = int(rng.uniform(0.25, 0.9) * length)
            samples[start : start + int(rng.uniform(0.1, 0.5) * length)] *= 0.003
        return normalise(samples)

    def several(self, rng: Generator, length: int, count: int, spread_db: float) -> Floats:
        """Return `count` people talking at once, at levels up to `spread_db` apart."""
        speed = 1.15 if count < 4 else 1  # resampling a whole crowd costs more than it teaches
        voices = (self.pool.excerpt(rng, length, speed) for _ in range(count))
        return normalise(sum(v * np.float32(gain(rng.uniform(0, spread_db))) for v in voices))

    def room_tone(self, rng: Generator, length: int) -> Floats | None:
        """Return a real quiet room, pieced together from one talker's pauses.

        Returns:
            Samples at unit RMS, or None if the talker hardly pauses or the pauses were muted.
        """
        samples = self.pool.pick(rng).samples[: 30 * RATE_HZ]
        if len(samples) < RATE_HZ:
            return None
        grains = np.lib.stride_tricks.sliding_window_view(samples, _GRAIN_SAMPLES)[::512]
        powers = np.einsum("gs,gs->g", grains, grains) / _GRAIN_SAMPLES
        floor = np.quantile(powers, 0.04)
        pauses = np.flatnonzero((powers > floor / 2) & (powers < floor * 2))
        if len(pauses) < _FEWEST_GRAINS or not 1e-10 < floor < powers.mean() / 60:
            return None
        # Random grains overlap by half, under tapers whose powers add up to 1.
        half = _GRAIN_SAMPLES // 2
        chosen = grains[rng.choice(pauses, length // half + 2)]
        chosen = (chosen - chosen.mean(axis=1, keepdims=True)) * _GRAIN_TAPER
        return normalise((chosen[:-1, half:] + chosen[1:, :half]).ravel()[:length])
