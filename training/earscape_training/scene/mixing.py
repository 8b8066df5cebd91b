"""Examples of scenes: as they were recorded, or made from surroundings, talkers and rooms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from numpy.random import Generator

from earscape.arrays import Floats
from earscape.datasets.clip import ROOM_RESPONSE, SPEECH, UNLABELLED
from earscape.datasets.scenes import ENVIRONMENTS, QUIET, SCENES, described, in_order
from earscape.errors import InvalidTableError
from earscape_training.corpus import Pool, Recording
from earscape_training.fitting import Recycler
from earscape_training.sound.ambience import FOREIGN_NOTES, Ambience
from earscape_training.sound.devices import any_level_dbfs, distort
from earscape_training.sound.effects import coloured, mix
from earscape_training.teacher import Teacher

MIXTURE_SAMPLES = 64_800  # a little more than a crop, and a quick length for the FFT
LESSONS = 4

_USES, _KEPT = 8, 250
_HALL = "reverberant_environment"
_SOURCES = {SPEECH, ROOM_RESPONSE}


@dataclass(frozen=True)
class Mixture:
    """A sound at unit RMS, the level to play it at, and what there is to learn from it."""

    samples: Floats
    level_dbfs: float
    label: int | None = None
    lessons: Floats | None = None
    unknown: bool = False


class RecordedScenes:
    """Gives excerpts of any labels' recordings, each label as often as another."""

    knows_unknown = False

    def __init__(self, recordings: Sequence[Recording], teacher: Teacher | None) -> None:
        self._teacher = teacher
        self.labels = [described(name) for name in self._names(recordings)]
        self._recorded = {
            label.name: Pool(r for r in recordings if r.label == label.name)
            for label in self.labels
        }
        self._backdrops = {
            name: self._recycled(partial(self._backdrop, name=name)) for name in self._recorded
        }

    def make(self, rng: Generator) -> Mixture:
        """Return one example."""
        index = int(rng.integers(len(self.labels)))
        mixture = replace(self._scene(rng, index), label=index)
        # Wide enough for any microphone, so that level is only a hint that a room is quiet.
        if self.labels[index].name == QUIET:
            return replace(mixture, level_dbfs=rng.triangular(-82, -52, -26))
        return replace(mixture, level_dbfs=any_level_dbfs(rng))

    def _names(self, recordings: Sequence[Recording]) -> list[str]:
        if len(names := in_order({r.label for r in recordings} - {ROOM_RESPONSE})) < 2:
            raise InvalidTableError(f"Training needs at least two labels, and found {names}.")
        return names

    def _scene(self, rng: Generator, index: int) -> Mixture:
        return self._backdrops[self.labels[index].name](rng)

    def _backdrop(self, rng: Generator, name: str) -> Floats:
        return self._recorded[name].excerpt(rng, MIXTURE_SAMPLES, 1.1)

    def _recycled(
        self, draw: Callable[[Generator], Floats], keep: int = _KEPT
    ) -> Recycler[Mixture]:
        def make(rng: Generator) -> Mixture:
            samples = draw(rng)
            lessons = self._teacher.lessons(samples, LESSONS) if self._teacher else None
            return Mixture(distort(rng, samples), 0, lessons=lessons)

        return Recycler(make, _USES, keep)


class MixedScenes(RecordedScenes):
    """Makes an endless supply of the 14 scenes from a few recordings of each environment.

    The lesson for speech in a scene is that of the scene alone, which teaches the student to hear
    through speech as well as through a poor microphone.
    """

    def __init__(self, recordings: Sequence[Recording], teacher: Teacher | None) -> None:
        super().__init__(recordings, teacher)
        self._ambience = ambience = Ambience(recordings, MIXTURE_SAMPLES)
        self._strays = Pool(r for r in recordings if r.label not in {*self._recorded, *_SOURCES})
        anything = Pool(r for r in recordings if r.label not in _SOURCES)
        foreign = Pool(r for r in recordings if r.label == UNLABELLED and r.note in FOREIGN_NOTES)
        self.knows_unknown = bool(foreign)
        self._assorted = self._recycled(partial(ambience.assorted, pool=anything), 3 * _KEPT)
        self._foreign = self._recycled(partial(ambience.assorted, pool=foreign))
        self._voices = {
            room: Recycler(partial(self._voice, environment=room), _USES // 2, _KEPT)
            for room in (QUIET, _HALL, "")
        }

    @staticmethod
    def suits(recordings: Sequence[Recording]) -> bool:
        """Whether there are clean talkers and all the environments."""
        return {SPEECH, *ENVIRONMENTS} <= {r.label for r in recordings}

    def make(self, rng: Generator) -> Mixture:
        """Return a scene, or now and then a sound that is none of them."""
        roll = rng.random()
        if self.knows_unknown and roll < 0.07:
            return replace(self._foreign(rng), level_dbfs=any_level_dbfs(rng), unknown=True)
        if self._teacher and roll < 0.3:
            return replace(self._assorted(rng), level_dbfs=any_level_dbfs(rng))
        return super().make(rng)

    def _names(self, _: Sequence[Recording]) -> list[str]:
        return [scene.name for scene in SCENES]

    def _scene(self, rng: Generator, index: int) -> Mixture:
        name, environment = SCENES[index].name, SCENES[index].environment or ""
        if name == environment or (self._recorded[name] and rng.random() < 0.5):
            return self._backdrops[name](rng)
        if environment == QUIET:
            ratio_db = rng.uniform(15, 40) if rng.random() < 0.75 else rng.uniform(40, 80)
        else:
            ratio_db = rng.uniform(0, 22) if environment == _HALL else rng.uniform(-11, 15)
        backdrop = self._backdrops[environment](rng)
        voice = self._voices.get(environment, self._voices[""])(rng)
        lessons = backdrop.lessons if ratio_db < 12 else None
        return Mixture(mix(voice, backdrop.samples, ratio_db), 0, lessons=lessons)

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
