"""Caches of sounds, each with what the teacher makes of it."""

from collections.abc import Callable

from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.features.logmel import mel_magnitudes
from earscape_training.augment.distortion import distort
from earscape_training.augment.microphones import Microphones
from earscape_training.loop.cache import ExampleCache
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.scene.mixture import DISTILLED_PARTS, Sound
from earscape_training.recipes.scene.probe import LinearProbe

Draw = Callable[[Generator], Floats]

_BACKDROP_USES = 9
_VOICE_USES = 5
_CACHE_SIZE = 250


class SoundCaches:
    """Wraps functions that draw samples in caches of `Sound`s."""

    def __init__(self, microphones: Microphones, teacher: Teacher | None) -> None:
        self.microphones = microphones
        self.teacher = teacher
        self.probe: LinearProbe | None = None

    def backdrops(self, draw: Draw, size: int = _CACHE_SIZE) -> ExampleCache[Sound]:
        """Return a cache of backdrops. The teacher hears each before it is distorted."""

        def make(rng: Generator) -> Sound:
            samples = draw(rng)
            targets = environments = None
            if self.teacher:
                activations = self.teacher.encoder.in_sound(samples, DISTILLED_PARTS)
                targets = self.teacher.project(activations)
                if self.probe:
                    environments = self.probe.probabilities(activations.mean(axis=0))
            samples = distort(rng, samples)
            return Sound(samples, self._band_powers(samples), targets, environments)

        return ExampleCache(make, _BACKDROP_USES, size)

    def voices(self, draw: Draw) -> ExampleCache[Sound]:
        """Return a cache of voices, which the teacher does not hear."""

        def make(rng: Generator) -> Sound:
            samples = distort(rng, draw(rng))
            return Sound(samples, self._band_powers(samples))

        return ExampleCache(make, _VOICE_USES, _CACHE_SIZE)

    def _band_powers(self, samples: Floats) -> Floats:
        return self.microphones.band_powers(mel_magnitudes(samples, self.microphones.features))
