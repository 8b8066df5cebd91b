"""Saws and other sounds, near and far, over the same forests."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment.distortion import distort
from earscape_training.augment.effects import gain, mix, normalise, power_between, resample
from earscape_training.loop.cache import ExampleCache
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.chainsaw.sources import ChainsawSources

_CACHE_SIZE = 1500


class Mixture(NamedTuple):
    """What the recorder hears, and the teacher's targets for what stands out in it."""

    samples: Floats
    distillation_targets: Floats | None


class _Layer(NamedTuple):
    """A source or a bed, at the detector's rate."""

    samples: Floats
    distillation_targets: Floats | None
    # Where a far saw lies. Insects can be far louder above that, and still mask nothing.
    low_band_rms: float


class ChainsawMixer:
    """Treats both classes alike, so that distance, bed and recorder are no clue.

    Sources and beds are costly and have several `uses`, but each example is a new pair of them.
    """

    def __init__(
        self, sources: ChainsawSources, rate_hz: int, teacher: Teacher | None = None, uses: int = 16
    ) -> None:
        self.sources = sources
        self._rate_hz = rate_hz
        self._teacher = teacher
        self._beds = ExampleCache(lambda rng: self._layer(rng, sources.bed(rng)), uses, _CACHE_SIZE)
        self._nearby = ExampleCache(
            lambda rng: self._layer(rng, sources.nearby(rng)), max(1, uses // 2), _CACHE_SIZE
        )
        self._fronts = {
            (saw, far): ExampleCache(partial(self._front, saw=saw, far=far), uses, _CACHE_SIZE)
            for saw in (False, True)
            for far in (False, True)
        }

    def make(self, rng: Generator, *, saw: bool) -> Mixture:
        """Return one example, at unit RMS."""
        bed = self._beds(rng)
        roll = rng.random()
        if not saw and roll < 0.2:
            return Mixture(bed.samples, bed.distillation_targets)
        nearby = not saw and roll < 0.34
        far = not nearby and rng.random() < 0.57
        front = self._nearby(rng) if nearby else self._fronts[saw, far](rng)
        if nearby and rng.random() < 0.75:  # half masked, a bee is most like a far saw
            ratio = bed.low_band_rms / front.low_band_rms * gain(rng.uniform(0, 20))
        elif far:
            ratio = bed.low_band_rms / front.low_band_rms * gain(rng.uniform(-7, 14))
        else:
            ratio = gain(rng.uniform(-3, 25) if rng.random() < 0.5 else 80)
        samples = front.samples * np.float32(ratio)
        if rng.random() < 0.12:  # it starts or stops within the window
            gap = int(rng.uniform(0.1, 0.5) * len(samples))
            samples[slice(gap) if rng.random() < 0.5 else slice(-gap, None)] = 0
        return Mixture(normalise(samples + bed.samples), front.distillation_targets)

    def _front(self, rng: Generator, *, saw: bool, far: bool) -> _Layer:
        draw = self.sources.saw if saw else self.sources.other
        close = draw(rng)
        if rng.random() < 0.1:  # a crew has several saws
            close = mix(close, draw(rng), rng.uniform(0, 10))
        return self._layer(rng, self.sources.at_a_distance(rng, close) if far else close, close)

    def _layer(self, rng: Generator, samples: Floats, close: Floats | None = None) -> _Layer:
        """Make a layer. The teacher hears the `close` form of a far sound."""
        targets = None
        if self._teacher:
            targets = self._teacher.targets(samples if close is None else close, 3).mean(0)[None]
        samples = distort(rng, samples)
        low_band_rms = float(np.sqrt(power_between(samples, 100, 2000)))
        return _Layer(resample(samples, self._rate_hz), targets, low_band_rms)
