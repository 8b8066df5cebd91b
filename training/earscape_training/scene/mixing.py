"""Scenes made from their ingredients: surroundings, talkers, rooms and stray sounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from numpy.random import Generator

from earscape.arrays import Floats
from earscape.errors import InvalidTableError
from earscape_training.corpus import Excerpt, Pool, Recording
from earscape_training.scene.labels import ENVIRONMENTS, SCENES, Scene
from earscape_training.sound.ambience import Ambience
from earscape_training.sound.devices import any_level_dbfs
from earscape_training.sound.effects import coloured, mix

_INGREDIENTS = {"speech", "rir", *(scene.name for scene in SCENES)}


@dataclass(frozen=True)
class Mixture:
    """A sound at unit RMS, the level to play it at, and its background if that can be heard."""

    samples: Floats
    level_dbfs: float
    background: Excerpt | None


class SceneMixer:
    """Makes an endless supply of each scene from a few recordings of it."""

    def __init__(self, recordings: Sequence[Recording], length: int) -> None:
        if missing := {"speech", *ENVIRONMENTS} - {r.label for r in recordings}:
            raise InvalidTableError(
                f"The table has no training rows labelled {', '.join(sorted(missing))}."
            )
        self._length = length
        self._ambience = Ambience(recordings, length)
        self._rooms, self._talkers = self._ambience.rooms, self._ambience.talkers
        self._recorded = {s.name: Pool(r for r in recordings if r.label == s.name) for s in SCENES}
        self.unlabelled = Pool(r for r in recordings if r.label not in _INGREDIENTS)

    def make(self, rng: Generator, scene: Scene) -> Mixture:
        """Return one example of a scene."""
        if scene.name == scene.environment:
            background = self._surroundings(rng, scene.environment)
        elif self._recorded[scene.name] and rng.random() < 0.5:
            background = self._recorded[scene.name].excerpt(rng, self._length, 1.1)
        else:
            return self._with_speech(rng, scene.environment)
        # Wide enough for any microphone, so that level is only a hint that a room is quiet.
        if scene.name == "quiet_indoors":
            return Mixture(background.samples, rng.triangular(-82, -52, -26), background)
        return Mixture(background.samples, any_level_dbfs(rng), background)

    def make_unlabelled(self, rng: Generator) -> Mixture:
        """Return a sound that is none of the scenes, for the teacher's lesson alone."""
        excerpt = self.unlabelled.excerpt(rng, self._length, 1.1)
        return Mixture(excerpt.samples, any_level_dbfs(rng), excerpt)

    def _with_speech(self, rng: Generator, environment: str) -> Mixture:
        background = self._surroundings(rng, environment)
        voice = self._talkers.one(rng, self._length)
        if environment == "quiet_indoors":
            voice = self._rooms.small(rng, voice) if rng.random() < 0.55 else voice
            ratio_db = rng.uniform(15, 40) if rng.random() < 0.75 else rng.uniform(40, 80)
        elif environment == "reverberant_environment":
            voice, ratio_db = self._rooms.large(rng, voice), rng.uniform(0, 22)
        else:
            voice = self._rooms.small(rng, voice) if rng.random() < 0.2 else voice
            ratio_db = rng.uniform(-11, 15)
        voice = coloured(rng, voice, 3) if rng.random() < 0.3 else voice
        samples = mix(voice, background.samples, ratio_db)
        return Mixture(samples, any_level_dbfs(rng), background if ratio_db < 12 else None)

    def _surroundings(self, rng: Generator, environment: str) -> Excerpt:
        if (simulated := self._ambience.sometimes(rng, environment)) is not None:
            return Excerpt(simulated)
        pool = self._recorded[environment]
        voices = environment in {"cocktail_party", "interfering_speakers"}
        excerpt = pool.excerpt(rng, self._length, 1.15 if voices else 1.3)
        samples = excerpt.samples
        if environment != "music" and rng.random() < 0.35:
            samples = mix(samples, pool.excerpt(rng, self._length).samples, rng.uniform(0, 12))
        if self.unlabelled and rng.random() < 0.12:
            stray = self.unlabelled.excerpt(rng, self._length).samples
            samples = mix(samples, stray, rng.uniform(8, 22))
        if environment == "cocktail_party" and rng.random() < 0.15:
            # There is no speech_in_ label for a restaurant: a talker at the table stays in it.
            samples = mix(self._talkers.one(rng, self._length), samples, rng.uniform(-8, 5))
        elif environment == "music" and rng.random() < 0.3:
            samples = self._ambience.in_any_room(rng, samples)
        elif environment == "reverberant_environment" and rng.random() < 0.25:
            samples = self._rooms.large(rng, samples)
        return replace(excerpt, samples=samples)
