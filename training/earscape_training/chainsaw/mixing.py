"""Saws and other sounds, near and far, over the same forests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from earscape.arrays import Floats
from earscape.datasets.clip import ROOM_RESPONSE, SPEECH
from earscape.errors import InvalidTableError
from earscape_training.corpus import Pool, Recording
from earscape_training.sound import engines, synthesis
from earscape_training.sound.effects import (
    choose,
    filtered,
    frequencies_hz,
    gain,
    log_uniform,
    low_pass,
    mix,
    normalise,
    power_between,
    reverberate,
    wander,
)
from earscape_training.sound.sources import Rooms

SAW = "chainsaw"
BEDS = ("forest", "environment")
MIXTURE_SAMPLES = 54_000  # a little more than a window, and a quick length for the FFT


class Mixture(NamedTuple):
    """What the recorder hears, and what stands out in it as heard from close by."""

    samples: Floats
    subject: Floats


class ChainsawMixer:
    """Treats both classes alike, so that distance, bed and recorder are no clue."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._saws = Pool(r for r in recordings if r.label == SAW)
        self.negatives = [r for r in recordings if r.label not in {SAW, ROOM_RESPONSE}]
        if not (self._saws and self.negatives):
            raise InvalidTableError(
                "Training needs recordings labelled chainsaw, and others such as environment; "
                f"these are {', '.join(sorted({r.label for r in recordings}))}."
            )
        self._beds = Pool(r for r in recordings if r.label in BEDS) or Pool(self.negatives)
        self._confusers = Pool(r for r in recordings if r.label == "confuser")
        self._anything = Pool(r for r in self.negatives if r.label != SPEECH) or self._beds
        self._talkers = Pool(r for r in recordings if r.label == SPEECH)
        self._rooms = Rooms(recordings)
        self.hard_negatives: list[tuple[Recording, int]] = []
        """Where the detector, as trained so far, hears a saw that is not there."""

    def make(self, rng: Generator, *, saw: bool) -> Mixture:
        """Return one example."""
        if not saw and rng.random() < 0.25:
            return Mixture(bed := self._bed(rng), bed)
        draw = self._saw if saw else self._other
        source = draw(rng)
        if rng.random() < 0.15:  # a crew has several saws
            source = mix(source, draw(rng), rng.uniform(0, 10))
        roll = rng.random()
        if roll < 0.3:
            return Mixture(source, source)
        bed = self._bed(rng)
        if roll < 0.45:
            return Mixture(mix(source, bed, rng.uniform(3, 25)), source)
        far = self._at_a_distance(rng, source)
        # Judged where a far saw lies, since insects can be far louder and still mask nothing.
        level = np.sqrt(power_between(bed, 100, 2000) / power_between(far, 100, 2000))
        return Mixture(normalise(far * np.float32(level * gain(rng.uniform(-7, 16))) + bed), source)

    def _saw(self, rng: Generator) -> Floats:
        if rng.random() < 0.35:
            return normalise(engines.two_stroke(rng, MIXTURE_SAMPLES))
        # The louder of two, since a saw's recording also has its starter cord and its pauses.
        return self._saws.excerpt(rng, MIXTURE_SAMPLES, 1.35, tries=2)

    def _other(self, rng: Generator) -> Floats:
        roll = rng.random()
        if roll < 0.2:
            simulate = choose(
                rng, (engines.mosquito, engines.bee, engines.bee, engines.steady_motor)
            )
            return normalise(simulate(rng, MIXTURE_SAMPLES))
        if roll < 0.36 and self.hard_negatives:
            recording, start = choose(rng, self.hard_negatives)
            stretch = recording.samples[start : start + MIXTURE_SAMPLES]
            return normalise(np.resize(stretch, MIXTURE_SAMPLES))
        if roll < 0.66 and self._confusers:
            return self._confusers.excerpt(rng, MIXTURE_SAMPLES, 1.3)
        pool = self._talkers if roll > 0.96 and self._talkers else self._anything
        return pool.excerpt(rng, MIXTURE_SAMPLES, 1.3)

    def _bed(self, rng: Generator) -> Floats:
        bed = self._beds.excerpt(rng, MIXTURE_SAMPLES, 1.25)
        if rng.random() < 0.75:
            return bed
        return mix(bed, self._beds.excerpt(rng, MIXTURE_SAMPLES), rng.uniform(0, 15))

    def _at_a_distance(self, rng: Generator, samples: Floats) -> Floats:
        """Scatter a sound off trunks, dull it with air and leaves, and let the wind fade it."""
        if rng.random() < 0.5:
            samples = self._rooms.large(rng, samples)
        else:
            trees = synthesis.room_response(rng, rng.uniform(0.4, 2), rng.uniform(-12, 8))
            samples = reverberate(samples, trees)
        hz = frequencies_hz(len(samples))
        air = np.exp(-((hz / log_uniform(rng, 1500, 8000)) ** 1.4))
        leaves = low_pass(hz, log_uniform(rng, 350, 2500), rng.uniform(1, 3))
        fading = np.exp(rng.uniform(0, 0.3) * wander(rng, len(samples), 1))
        return np.asarray(filtered(samples, air * leaves) * fading, np.float32)
