"""Saws and other sounds, near and far, over the same forests."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.errors import InvalidTableError
from earscape_training.augment import engines, synthesis
from earscape_training.augment.devices import distort
from earscape_training.augment.effects import (
    choose,
    filtered,
    frequencies_hz,
    gain,
    log_uniform,
    low_pass,
    mix,
    normalise,
    power_between,
    resample,
    reverberate,
    wander,
)
from earscape_training.augment.sources import Rooms
from earscape_training.data.clip import ROOM_RESPONSE, SPEECH
from earscape_training.data.corpus import Pool, Recording
from earscape_training.loop.fitting import ExampleCache
from earscape_training.loop.teacher import Teacher

SAW = "chainsaw"
BEDS = ("forest", "environment")
MIXTURE_SAMPLES = 54_000  # a little more than a window, and a quick length for the FFT

_USES, _KEPT = 20, 1500
_SIMULATED_OTHERS = (engines.mosquito, *(engines.steady_motor,) * 2, *(engines.lorry,) * 3)


class Mixture(NamedTuple):
    """What the recorder hears, and the teacher's lesson on what stands out in it."""

    samples: Floats
    lessons: Floats | None


class _Layer(NamedTuple):
    """A source or a bed, at the detector's rate."""

    samples: Floats
    lessons: Floats | None
    # Where a far saw lies. Insects can be far louder above that, and still mask nothing.
    low_band_rms: float


class ChainsawMixer:
    """Treats both classes alike, so that distance, bed and recorder are no clue.

    Sources and beds are costly and are used several times, but each example is a new pair of them.
    """

    def __init__(
        self, recordings: Sequence[Recording], rate_hz: int, teacher: Teacher | None = None
    ) -> None:
        self._rate_hz, self._teacher = rate_hz, teacher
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
        self._recycled_beds = ExampleCache(
            lambda rng: self._layer(rng, self._bed(rng)), _USES, _KEPT
        )
        self._sources = {
            (saw, far): ExampleCache(partial(self._source, saw=saw, far=far), _USES, _KEPT)
            for saw in (False, True)
            for far in (False, True)
        }

    def make(self, rng: Generator, *, saw: bool) -> Mixture:
        """Return one example, at unit RMS."""
        bed = self._recycled_beds(rng)
        if not saw and rng.random() < 0.25:
            return Mixture(bed.samples, bed.lessons)
        far = rng.random() < 0.6
        source = self._sources[saw, far](rng)
        if far:
            ratio = bed.low_band_rms / source.low_band_rms * gain(rng.uniform(-7, 14))
        else:
            ratio = gain(rng.uniform(0, 25) if rng.random() < 0.4 else 80)
        return Mixture(normalise(source.samples * np.float32(ratio) + bed.samples), source.lessons)

    def _source(self, rng: Generator, *, saw: bool, far: bool) -> _Layer:
        if not (saw or far) and rng.random() < 0.2:  # they can only be heard from close by
            insect = choose(rng, (engines.mosquito, engines.bee, engines.bee))
            return self._layer(rng, normalise(insect(rng, MIXTURE_SAMPLES)))
        draw = self._saw if saw else self._other
        close = draw(rng)
        if rng.random() < 0.15:  # a crew has several saws
            close = mix(close, draw(rng), rng.uniform(0, 10))
        return self._layer(rng, self._at_a_distance(rng, close) if far else close, close)

    def _layer(self, rng: Generator, samples: Floats, close: Floats | None = None) -> _Layer:
        subject = samples if close is None else close
        lessons = self._teacher.lessons(subject, 3).mean(0)[None] if self._teacher else None
        samples = distort(rng, samples)
        low_band_rms = float(np.sqrt(power_between(samples, 100, 2000)))
        return _Layer(resample(samples, self._rate_hz), lessons, low_band_rms)

    def _saw(self, rng: Generator) -> Floats:
        if rng.random() < 0.35:
            return normalise(engines.two_stroke(rng, MIXTURE_SAMPLES))
        # The louder of two, since a saw's recording also has its starter cord and its pauses.
        return self._saws.excerpt(rng, MIXTURE_SAMPLES, 1.35, tries=2)

    def _other(self, rng: Generator) -> Floats:
        roll = rng.random()
        if roll < 0.18:
            simulate = choose(rng, _SIMULATED_OTHERS)
            return normalise(simulate(rng, MIXTURE_SAMPLES))
        if roll < 0.35 and self.hard_negatives:
            recording, start = choose(rng, self.hard_negatives)
            stretch = recording.samples[start : start + MIXTURE_SAMPLES]
            return normalise(np.resize(stretch, MIXTURE_SAMPLES))
        if roll < 0.7 and self._confusers:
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
        return normalise(filtered(samples, air * leaves) * fading)
