"""The sounds that scenes are mixed from: environments, blends of them, and voices."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment.ambience import Ambience
from earscape_training.augment.effects import choose, coloured, filtered, frequencies_hz, mix
from earscape_training.data.clip import ROOM_RESPONSE, SPEECH
from earscape_training.data.corpus import Pool, Recording
from earscape_training.data.scenes import ENVIRONMENTS, QUIET, SCENES, described
from earscape_training.recipes.scene.mixture import SOUND_SAMPLES

CROWD = "cocktail_party"
HALL = "reverberant_environment"
RIVALS = "interfering_speakers"
VEHICLE = "in_vehicle"
MUSIC = "music"


class Ingredients:
    """Draws samples of each kind, at unit RMS."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.ambience = Ambience(recordings, SOUND_SAMPLES)
        self.recorded = {s.name: Pool(r for r in recordings if r.label == s.name) for s in SCENES}
        sounds = [r for r in recordings if r.label not in {SPEECH, ROOM_RESPONSE}]
        self._anything = Pool(sounds)
        self._strays = Pool(r for r in sounds if r.label not in self.recorded)
        self._conversations = Pool(r for r in sounds if r.label in {RIVALS, f"speech_in_{QUIET}"})

    def scene(self, rng: Generator, name: str) -> Floats:
        """Return a scene with no talker added: a recorded one, varied, or a simulated one."""
        pool = self.recorded[name]
        simulated = self.ambience.sometimes(rng, name, pool.groups)
        if simulated is not None:
            return simulated
        samples = pool.excerpt(rng, SOUND_SAMPLES, 1.15 if described(name).speech else 1.3)
        if name in ENVIRONMENTS and name != MUSIC and rng.random() < 0.35:
            samples = mix(samples, pool.excerpt(rng, SOUND_SAMPLES), rng.uniform(0, 12))
        if self._strays and rng.random() < 0.12:
            samples = mix(samples, self._strays.excerpt(rng, SOUND_SAMPLES), rng.uniform(8, 22))
        if name == CROWD and rng.random() < 0.12:
            # There is no speech_in_ label for a restaurant: a talker at the table stays in it.
            return mix(self.voice(rng, QUIET), samples, rng.uniform(-8, 4))
        if name == MUSIC and rng.random() < 0.3:
            return self.ambience.in_any_room(rng, samples)
        if name == HALL and rng.random() < 0.25:
            return self.ambience.rooms.large(rng, samples)
        return samples

    def blend(self, rng: Generator) -> Floats:
        """Return a sound between the environments, or far from all of them."""
        if rng.random() < 0.4:
            return self.ambience.assorted(rng, self._anything)
        samples = mix(self._any_excerpt(rng), self._any_excerpt(rng), rng.uniform(0, 10))
        if rng.random() < 0.3:
            samples = self.ambience.rooms.any(rng, samples)
        return coloured(rng, samples, 4) if rng.random() < 0.4 else samples

    def voice(self, rng: Generator, environment: str) -> Floats:
        """Return speech as it reaches a microphone in an environment, without that one's noise."""
        rooms = self.ambience.rooms
        in_noise = environment not in {QUIET, HALL}
        # With read speech alone, any spontaneous talk would pass for a meeting's rival talkers.
        if in_noise and self._conversations and rng.random() < 0.1:
            return self._conversations.excerpt(rng, SOUND_SAMPLES, 1.2, tries=2)
        voice = self.ambience.talkers.one(rng, SOUND_SAMPLES)
        if environment == HALL:
            voice = rooms.large(rng, voice)
        elif environment == VEHICLE and rng.random() < 0.55:
            voice = rooms.cabin(rng, voice)
        elif rng.random() < (0.55 if environment == QUIET else 0.2):
            voice = rooms.small(rng, voice)
        if in_noise and rng.random() < 0.25:
            voice = _raised(rng, voice)
        return coloured(rng, voice, 4) if rng.random() < 0.4 else voice

    def _any_excerpt(self, rng: Generator) -> Floats:
        pool = self.recorded[choose(rng, ENVIRONMENTS)] if rng.random() < 0.65 else self._anything
        return pool.excerpt(rng, SOUND_SAMPLES, 1.6)


def _raised(rng: Generator, voice: Floats) -> Floats:
    """Tilt a voice's spectrum upwards, as talking over noise does (the Lombard effect)."""
    tilt = np.interp(frequencies_hz(len(voice)), (200, 1200, 3500, 8000), (0, 1, 1, 0.3))
    return filtered(voice, (10 ** (tilt * rng.uniform(3, 10) / 20)).astype(np.float32))
