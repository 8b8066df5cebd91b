"""Examples of scenes as they were recorded, with what a teacher makes of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.errors import InvalidTableError
from earscape_training.augment.devices import any_level_dbfs, distort
from earscape_training.data.clip import ROOM_RESPONSE
from earscape_training.data.corpus import Pool, Recording
from earscape_training.data.scenes import QUIET, described, in_order
from earscape_training.loop.fitting import ExampleCache
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.scene.judge import LinearProbe

MIXTURE_SAMPLES = 64_800  # a little more than a crop, and a quick length for the FFT
LESSONS = 4
USES, KEPT = 8, 250

_JUDGE_SHARE = 0.4  # of the target of a labelled example
_JUDGED_WEIGHT = 0.7  # of an example that has no other label


@dataclass(frozen=True)
class Mixture:
    """A sound at unit RMS, the level to play it at, and what there is to learn from it."""

    samples: Floats
    level_dbfs: float = 0
    label: int | None = None
    lessons: Floats | None = None
    unknown: bool = False
    belief: Floats | None = None  # the judge's, in each scene

    def target(self, labels: int) -> Floats:
        """Return a share for each label. Their sum is how much the example counts."""
        certain: Floats = (np.arange(labels) == self.label).astype(np.float32)
        if self.belief is None or self.unknown:
            return certain
        if self.label is None:
            return self.belief * np.float32(_JUDGED_WEIGHT)
        return certain + (self.belief - certain) * np.float32(_JUDGE_SHARE)


class RecordedScenes:
    """Gives excerpts of any labels' recordings, each label as often as another."""

    knows_unknown = False

    def __init__(self, recordings: Sequence[Recording], teacher: Teacher | None) -> None:
        self._teacher = teacher
        self.judge: LinearProbe | None = None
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
        return self.labelled(rng, int(rng.integers(len(self.labels))))

    def labelled(self, rng: Generator, index: int) -> Mixture:
        """Return an example of one label."""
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
        self, draw: Callable[[Generator], Floats], keep: int = KEPT
    ) -> ExampleCache[Mixture]:
        def make(rng: Generator) -> Mixture:
            samples, lessons, belief = draw(rng), None, None
            if self._teacher:
                heard = self._teacher.ear.in_sound(samples, LESSONS)
                lessons = self._teacher.lessons_in(heard)
                belief = self.judge.belief(heard.mean(axis=0)) if self.judge else None
            return Mixture(distort(rng, samples), lessons=lessons, belief=belief)

        return ExampleCache(make, USES, keep)
