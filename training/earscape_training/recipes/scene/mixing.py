"""Examples of the 14 scenes, made from surroundings, talkers and rooms."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment.ambience import FOREIGN_NOTES, Ambience
from earscape_training.augment.devices import any_level_dbfs, distort
from earscape_training.augment.effects import choose, coloured, mix
from earscape_training.data.clip import ROOM_RESPONSE, SPEECH, UNLABELLED
from earscape_training.data.corpus import Pool, Recording
from earscape_training.data.scenes import ENVIRONMENTS, QUIET, SCENES, described
from earscape_training.loop.fitting import ExampleCache
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.scene.judge import LinearProbe, with_talker
from earscape_training.recipes.scene.recorded import (
    KEPT,
    LESSONS,
    MIXTURE_SAMPLES,
    USES,
    Mixture,
    RecordedScenes,
)

_HALL, _RIVALS = "reverberant_environment", "interfering_speakers"
_SOURCES = {SPEECH, ROOM_RESPONSE}

_JUDGED_EXAMPLES = 3200
# A close, dry talker would not be heard like this in these, whatever the background resembles.
_TALKER_FITS = np.array(
    [0.3 if name in {"cocktail_party", _RIVALS, QUIET, _HALL} else 1 for name in ENVIRONMENTS], "f4"
)


class MixedScenes(RecordedScenes):
    """Makes an endless supply of the 14 scenes from a few recordings of each environment.

    The lesson for speech in a scene is that of the scene alone, which teaches the student to hear
    through speech as well as through a poor microphone.
    """

    def __init__(self, recordings: Sequence[Recording], teacher: Teacher | None) -> None:
        super().__init__(recordings, teacher)
        self._ambience = ambience = Ambience(recordings, MIXTURE_SAMPLES)
        self._strays = Pool(r for r in recordings if r.label not in {*self._recorded, *_SOURCES})
        self._anything = Pool(r for r in recordings if r.label not in _SOURCES)
        foreign = Pool(r for r in recordings if r.label == UNLABELLED and r.note in FOREIGN_NOTES)
        self.knows_unknown = bool(foreign)
        self._blends = self._recycled(self._blend, 3 * KEPT)
        self._foreign = self._recycled(partial(ambience.assorted, pool=foreign))
        self._voices = {
            room: ExampleCache(partial(self._voice, environment=room), USES // 2, KEPT)
            for room in (QUIET, _HALL, "")
        }
        if teacher:
            self.judge = self._fitted_judge(teacher, min(_JUDGED_EXAMPLES, 8 * len(recordings)))

    @staticmethod
    def suits(recordings: Sequence[Recording]) -> bool:
        """Whether there are clean talkers and all the environments."""
        return {SPEECH, *ENVIRONMENTS} <= {r.label for r in recordings}

    def make(self, rng: Generator) -> Mixture:
        """Return a scene, a blend that only the judge can label, or a sound that is no scene."""
        roll = rng.random()
        if self.knows_unknown and roll < 0.06:
            return replace(self._foreign(rng), level_dbfs=any_level_dbfs(rng), unknown=True)
        if not (self.judge and roll < 0.4):
            return super().make(rng)
        blend = self._blends(rng)
        if rng.random() < 0.35:
            blend = _spoken_over(blend, self._voices[""](rng), rng.uniform(-10, 10), _TALKER_FITS)
        return replace(blend, level_dbfs=any_level_dbfs(rng))

    def _names(self, _: Sequence[Recording]) -> list[str]:
        return [scene.name for scene in SCENES]

    def _fitted_judge(self, teacher: Teacher, examples: int) -> LinearProbe:
        rng, labels = np.random.default_rng(0), np.arange(examples) % len(ENVIRONMENTS)
        sounds = (self._backdrop(rng, ENVIRONMENTS[label]) for label in labels)
        heard = [teacher.ear.in_sound(sound, LESSONS).mean(axis=0) for sound in sounds]
        return LinearProbe.fit(np.stack(heard), labels)

    def _scene(self, rng: Generator, index: int) -> Mixture:
        name, environment = SCENES[index].name, SCENES[index].environment or ""
        if name == _RIVALS and rng.random() < 0.4:
            # Counting voices takes many examples, and these cost no lesson.
            return Mixture(mix(*self._pair(rng), rng.uniform(0, 6)))
        if name == environment or (self._recorded[name] and rng.random() < 0.5):
            backdrop = self._backdrops[name](rng)
            return backdrop if name == environment else replace(backdrop, belief=None)
        voice = self._voices.get(environment, self._voices[""])(rng)
        if environment == _HALL and rng.random() < 0.3:
            environment = QUIET  # or it would know a hall by its bustle, and not by its echo
        ratio_db = _speech_ratio_db(rng, environment)
        mixture = _spoken_over(self._backdrops[environment](rng), voice, ratio_db)
        if ratio_db > 12:
            return Mixture(mixture.samples)
        return replace(mixture, belief=None) if environment == _HALL else mixture

    def _pair(self, rng: Generator) -> tuple[Floats, Floats]:
        """Return two voices of a kind that is also heard alone, so that the room is no clue."""
        voices = self._voices[_HALL if rng.random() < 0.35 else QUIET]
        first, second = voices(rng), voices(rng)
        return first, np.roll(second, rng.integers(MIXTURE_SAMPLES))

    def _blend(self, rng: Generator) -> Floats:
        """Return a sound between the environments, or far from all of them."""
        if rng.random() < 0.45:
            return self._ambience.assorted(rng, self._anything)
        pools = (
            self._recorded[choose(rng, ENVIRONMENTS)] if rng.random() < 0.6 else self._anything
            for _ in range(2)
        )
        front, back = (pool.excerpt(rng, MIXTURE_SAMPLES, 1.6) for pool in pools)
        samples = mix(front, back, rng.uniform(0, 10))
        if rng.random() < 0.3:
            samples = self._ambience.rooms.any(rng, samples)
        return coloured(rng, samples, 4) if rng.random() < 0.4 else samples

    def _voice(self, rng: Generator, environment: str) -> Floats:
        voice, rooms = self._ambience.talkers.one(rng, MIXTURE_SAMPLES), self._ambience.rooms
        if environment == _HALL:
            voice = rooms.large(rng, voice)
        elif rng.random() < (0.55 if environment == QUIET else 0.2):
            voice = rooms.small(rng, voice)
        return distort(rng, coloured(rng, voice, 3) if rng.random() < 0.3 else voice)

    def _backdrop(self, rng: Generator, name: str) -> Floats:
        ambience, pool, length = self._ambience, self._recorded[name], MIXTURE_SAMPLES
        if (simulated := ambience.sometimes(rng, name)) is not None:
            return simulated
        samples = pool.excerpt(rng, length, 1.15 if described(name).speech else 1.3)
        if name in ENVIRONMENTS and name != "music" and rng.random() < 0.35:
            samples = mix(samples, pool.excerpt(rng, length), rng.uniform(0, 12))
        if self._strays and rng.random() < 0.12:
            samples = mix(samples, self._strays.excerpt(rng, length), rng.uniform(8, 22))
        if name == "cocktail_party" and rng.random() < 0.15:
            # There is no speech_in_ label for a restaurant: a talker at the table stays in it.
            return mix(ambience.talkers.one(rng, length), samples, rng.uniform(-8, 5))
        if name == "music" and rng.random() < 0.3:
            return ambience.in_any_room(rng, samples)
        if name == _HALL and rng.random() < 0.25:
            return ambience.rooms.large(rng, samples)
        return samples


def _speech_ratio_db(rng: Generator, environment: str) -> float:
    if environment == QUIET:
        return rng.uniform(17, 40) if rng.random() < 0.75 else rng.uniform(40, 80)
    if environment == _HALL:
        return rng.uniform(0, 22)
    return rng.uniform(-12, 18)


def _spoken_over(
    backdrop: Mixture, voice: Floats, ratio_db: float, fits: Floats | float = 1
) -> Mixture:
    belief = None if backdrop.belief is None else with_talker(backdrop.belief, fits)
    return replace(backdrop, samples=mix(voice, backdrop.samples, ratio_db), belief=belief)
