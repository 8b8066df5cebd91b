"""What a badge would hear: a place, with or without its wearer's voice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from earscape.arrays import Floats
from earscape.errors import InvalidTableError
from earscape.features.descriptors import DescriptorSettings, describe
from earscape.features.logmel import mel_magnitudes
from earscape_training.corpus import Excerpt, Pool, Recording
from earscape_training.egocentric.learning import BATCH_SIZE, Example, batch_of
from earscape_training.egocentric.networks import SEGMENT_FRAMES
from earscape_training.fitting import Batch, Batches, recycle
from earscape_training.sound import synthesis
from earscape_training.sound.ambience import QUIET_NOTES, Ambience
from earscape_training.sound.devices import Microphones, any_level_dbfs, distort
from earscape_training.sound.effects import choose, coloured, mix, normalise, reverberate
from earscape_training.teacher import Teacher

FEATURES = DescriptorSettings()
PLACES = ("cafeteria", "kitchen", "quiet_room", "street", "transit")
VOICES = ("wearer_speaking", "wearer_silent")

_LENGTH = 90_000  # a little more than a segment, and a quick length for the FFT
_DESK_NOTES = QUIET_NOTES | {"coughing", "door_wood_creaks", "door_wood_knock", "snoring"}
_SIMULATED_AS = {
    "cafeteria": "cocktail_party",
    "quiet_room": "quiet_indoors",
    "transit": "in_vehicle",
}


@dataclass(frozen=True)
class BadgeSound:
    """Samples at unit RMS, their label if they have one, and the place under the voice."""

    samples: Floats
    label: int | None
    background: Excerpt | None = None


class BadgeMixer:
    """Mixes examples of places, and of the wearer's voice against everything else."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._places = {place: Pool(r for r in recordings if r.place == place) for place in PLACES}
        self._ambience = Ambience(recordings, _LENGTH)
        self._talkers = self._ambience.talkers
        if not (self._talkers.pool and all(self._places.values())):
            raise InvalidTableError(
                "The table needs the columns participant, file, start, end and label; or rows "
                f"labelled speech, and a place column with each of {', '.join(PLACES)}."
            )
        self._desk_sounds = Pool(r for r in recordings if r.note in _DESK_NOTES)
        self._anything = Pool(r for r in recordings if r.label not in {"speech", "rir"})

    def places(self, subset: str, teacher: Teacher | None) -> Batches:
        """Return batches of `PLACES`. In the `foreground` subset the wearer always speaks."""
        make = partial(
            self._place,
            speaking_share=1 if subset == "foreground" else 0.55,
            unlabelled_share=0.25 if teacher else 0,
        )
        return partial(_batches, make=make, teacher=teacher)

    def voices(self) -> Batches:
        """Return batches of `VOICES`."""
        return partial(_batches, make=self._voice, teacher=None)

    def _place(self, rng: Generator, speaking_share: float, unlabelled_share: float) -> BadgeSound:
        """Return one of `PLACES`, or now and then any sound, for a teacher's lesson alone."""
        label = None if rng.random() < unlabelled_share else int(rng.integers(len(PLACES)))
        if label is None:
            background = self._anything.excerpt(rng, _LENGTH, 1.1)
        else:
            background = self._surroundings(rng, PLACES[label])
        samples = background.samples
        if rng.random() < speaking_share:
            samples = mix(self._wearer(rng), samples, rng.uniform(0, 18))
        return BadgeSound(samples, label, background)

    def _voice(self, rng: Generator) -> BadgeSound:
        """Return one of `VOICES`. Other people talk too, but further off."""
        if rng.random() < 0.5:
            samples = self._surroundings(rng, choose(rng, PLACES)).samples
        else:
            samples = self._anything.excerpt(rng, _LENGTH, 1.2).samples
        if rng.random() < 0.3:
            across = synthesis.room_response(rng, rng.uniform(0.35, 1.5), rng.uniform(-14, -2))
            other = reverberate(self._talkers.one(rng, _LENGTH), across)
            samples = mix(other, samples, rng.uniform(-10, 18))
        if rng.random() < 0.5:
            return BadgeSound(samples, VOICES.index("wearer_silent"))
        ratio_db = rng.uniform(0, 20) if rng.random() < 0.8 else rng.uniform(20, 70)
        return BadgeSound(
            mix(self._wearer(rng), samples, ratio_db), VOICES.index("wearer_speaking")
        )

    def _surroundings(self, rng: Generator, place: str) -> Excerpt:
        if place == "quiet_room" and self._desk_sounds and rng.random() < 0.35:
            return Excerpt(self._office(rng))
        if (simulated := self._ambience.sometimes(rng, _SIMULATED_AS.get(place, ""))) is not None:
            return Excerpt(simulated)
        excerpt = self._places[place].excerpt(rng, _LENGTH, 1.15 if place == "cafeteria" else 1.3)
        samples = excerpt.samples
        if rng.random() < 0.35:
            samples = mix(
                samples, self._places[place].excerpt(rng, _LENGTH).samples, rng.uniform(0, 12)
            )
        if place == "kitchen" and rng.random() < 0.15:  # its recordings are mostly close-up events
            room = synthesis.room_tone(rng, _LENGTH)
            samples = mix(self._ambience.rooms.small(rng, samples), room, rng.uniform(8, 35))
        return replace(excerpt, samples=samples)

    def _office(self, rng: Generator) -> Floats:
        """Return a quiet room with people at work in it, which is easily taken for a kitchen."""
        if rng.random() < 0.6:
            room = synthesis.room_tone(rng, _LENGTH)
        else:
            room = self._places["quiet_room"].excerpt(rng, _LENGTH, 1.3).samples
        count = rng.integers(1, 3)
        work = normalise(
            sum(self._desk_sounds.excerpt(rng, _LENGTH, 1.2).samples for _ in range(count))
        )
        if rng.random() < 0.4:
            murmur = self._talkers.several(rng, _LENGTH, int(rng.integers(1, 3)), 6)
            work = mix(murmur, work, rng.uniform(-12, 3))
        across = synthesis.room_response(rng, rng.uniform(0.3, 1.2), rng.uniform(-10, 5))
        return mix(reverberate(work, across), room, rng.uniform(-12, 10))

    def _wearer(self, rng: Generator) -> Floats:
        voice = self._talkers.one(rng, _LENGTH)
        if rng.random() < 0.25:  # a remark, not a monologue
            voice[: int(rng.uniform(0.2, 0.6) * _LENGTH)] = 0
            voice = np.roll(voice, rng.integers(_LENGTH))
        if rng.random() < 0.4:
            near = synthesis.room_response(rng, rng.uniform(0.2, 0.9), rng.uniform(8, 22))
            voice = reverberate(voice, near)
        return coloured(rng, voice, 3) if rng.random() < 0.3 else voice


def _batches(
    rng: Generator, make: Callable[[Generator], BadgeSound], teacher: Teacher | None
) -> Iterator[Batch]:
    """Yield mixed sounds as random badges would describe them, without end."""
    microphones = Microphones(FEATURES)

    def mixed() -> Example:
        sound = make(rng)
        lesson = teacher.lesson(sound.background) if teacher and sound.background else None
        return Example(mel_magnitudes(distort(rng, sound.samples), FEATURES), sound.label, lesson)

    def recorded(example: Example) -> Example:
        start = rng.integers(len(example.frames) - SEGMENT_FRAMES)
        crop = example.frames[start : start + SEGMENT_FRAMES]
        heard = microphones.record(rng, crop, any_level_dbfs(rng))
        return replace(example, frames=describe(heard, FEATURES))

    for examples in recycle(rng, mixed, BATCH_SIZE, uses=6):
        yield batch_of([recorded(example) for example in examples])
