"""What a badge would hear: a place, with or without its wearer's voice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError
from earscape.features.descriptors import describe
from earscape.features.logmel import mel_magnitudes
from earscape_training.augment.distortion import distort
from earscape_training.augment.effects import choose, gain, mix
from earscape_training.augment.levels import any_level_dbfs, quiet_level_dbfs
from earscape_training.augment.microphones import Microphones
from earscape_training.augment.synthesis import melody
from earscape_training.data.clip import SPEECH
from earscape_training.data.corpus import Recording
from earscape_training.loop.cache import ExampleCache
from earscape_training.loop.targets import Batch, Batches, Example, batch_of
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.egocentric.learning import BATCH_SIZE
from earscape_training.recipes.egocentric.networks import DISTILLED_PARTS, FEATURES, SEGMENT_FRAMES
from earscape_training.recipes.egocentric.places import QUIET_ROOM, SOUND_SAMPLES, PlaceSounds

VOICES = ("wearer_speaking", "wearer_silent")

_USES = 8
_WEARER_USES = 24
_CACHE_SIZE = 8000
# Above this ratio too little of the place is heard for the teacher's view of it to apply.
_MASKING_DB = 20


class BadgeMixer:
    """Mixes examples of places, and of the wearer's voice against everything else."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._sounds = PlaceSounds(recordings)
        self._microphones = Microphones(FEATURES)
        self._wearers = ExampleCache(self._wearer, _WEARER_USES, _CACHE_SIZE // 4)
        self.labels = self._sounds.labels
        self.teaches_unknown = bool(self._sounds.foreign)

    def places(self, subset: str, teacher: Teacher | None) -> Batches:
        """Return batches of `labels`. In the `foreground` subset the wearer always speaks.

        Raises:
            InvalidOptionError: That subset is asked for, and there are no talkers.
        """
        speaking_share = 0.5 if self._sounds.talkers.pool else 0
        if subset == "foreground":
            self._need_talkers()
            speaking_share = 1
        make = partial(self._place, teacher=teacher)
        record = partial(self._record_place, speaking_share=speaking_share)
        return partial(_batches, make=make, record=record)

    def voices(self) -> Batches:
        """Return batches of `VOICES`.

        Raises:
            InvalidOptionError: There are no talkers.
        """
        self._need_talkers()
        return partial(_batches, make=self._voice, record=self._record_voice)

    def _need_talkers(self) -> None:
        if not self._sounds.talkers.pool:
            raise InvalidOptionError(f"The wearer's voice needs recordings labelled {SPEECH}.")

    def _place(self, rng: Generator, teacher: Teacher | None) -> Example:
        """Return the magnitudes of a place, of somewhere else, or of any sound for the teacher."""
        sounds = self._sounds
        roll = rng.random()
        label = None
        if unknown := self.teaches_unknown and roll < 0.1:
            if roll < 0.015:  # or else the only exact tones that it hears are a quiet room's hum
                samples = melody(rng, SOUND_SAMPLES)
            else:
                samples = sounds.ambience.assorted(rng, sounds.foreign)
        elif teacher and roll < 0.4:
            samples = sounds.ambience.assorted(rng, sounds.anything)
        else:
            label = int(rng.integers(len(self.labels)))
            samples = sounds.place(rng, self.labels[label])
        targets = teacher.targets(samples, DISTILLED_PARTS) if teacher else None
        return Example(mel_magnitudes(distort(rng, samples), FEATURES), label, targets, unknown)

    def _record_place(self, rng: Generator, example: Example, speaking_share: float) -> Example:
        is_quiet = example.label is not None and self.labels[example.label] == QUIET_ROOM
        if rng.random() >= speaking_share:
            level_dbfs = quiet_level_dbfs(rng) if is_quiet else any_level_dbfs(rng)
            return replace(example, frames=self._frames(rng, example.frames, level_dbfs))
        # A wearer's voice is about as loud everywhere, so it stands far higher over a quiet room.
        if is_quiet:
            ratio_db = rng.triangular(11, 18, 46)
        else:
            ratio_db = rng.uniform(0, 14) if rng.random() < 0.93 else rng.uniform(14, 22)
        voice = np.roll(self._wearers(rng), rng.integers(len(example.frames)), axis=0)
        # Powers add, which spares a transform at each use.
        ratio = np.float32(gain(ratio_db) ** 2)
        magnitudes = np.sqrt((example.frames**2 + voice**2 * ratio) / (1 + ratio))
        frames = self._frames(rng, magnitudes, any_level_dbfs(rng))
        targets = example.distillation_targets if ratio_db < _MASKING_DB else None
        return replace(example, frames=frames, distillation_targets=targets)

    def _voice(self, rng: Generator) -> Example:
        """Return the magnitudes of one of `VOICES`. Other people talk too, but further off."""
        sounds = self._sounds
        roll = rng.random()
        if roll < 0.03:  # clean notes come and go as syllables do
            samples = melody(rng, SOUND_SAMPLES)
        elif roll < 0.5:
            samples = sounds.place(rng, choose(rng, self.labels))
        else:
            samples = sounds.anything.excerpt(rng, SOUND_SAMPLES, 1.2)
        if rng.random() < 0.3:
            samples = mix(sounds.bystander(rng), samples, rng.uniform(-10, 18))
        if speaking := rng.random() < 0.5:
            ratio_db = rng.uniform(0, 20) if rng.random() < 0.75 else rng.uniform(20, 70)
            samples = mix(sounds.wearer(rng), samples, ratio_db)
        return Example(mel_magnitudes(distort(rng, samples), FEATURES), int(not speaking))

    def _record_voice(self, rng: Generator, example: Example) -> Example:
        level_dbfs = quiet_level_dbfs(rng) if rng.random() < 0.2 else any_level_dbfs(rng)
        return replace(example, frames=self._frames(rng, example.frames, level_dbfs))

    def _wearer(self, rng: Generator) -> Floats:
        return mel_magnitudes(self._sounds.wearer(rng), FEATURES)

    def _frames(self, rng: Generator, magnitudes: Floats, level_dbfs: float) -> Floats:
        crop = magnitudes[rng.integers(len(magnitudes) - SEGMENT_FRAMES) :][:SEGMENT_FRAMES]
        return describe(self._microphones.record(rng, crop, level_dbfs), FEATURES)


def _batches(
    rng: Generator,
    make: Callable[[Generator], Example],
    record: Callable[[Generator, Example], Example],
) -> Iterator[Batch]:
    """Yield without end what random badges `record` of the sounds that `make` returns."""
    sounds = ExampleCache(make, _USES, _CACHE_SIZE)
    while True:
        examples = [record(rng, sounds(rng)) for _ in range(BATCH_SIZE)]
        yield batch_of(examples, parts=DISTILLED_PARTS)
