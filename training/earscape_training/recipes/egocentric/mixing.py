"""What a badge would hear: a place, with or without its wearer's voice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError, InvalidTableError
from earscape.features.descriptors import DescriptorSettings, describe
from earscape.features.logmel import mel_magnitudes
from earscape_training.augment import synthesis
from earscape_training.augment.ambience import FOREIGN_NOTES, QUIET_NOTES, Ambience
from earscape_training.augment.devices import Microphones, any_level_dbfs, distort
from earscape_training.augment.effects import choose, coloured, gain, mix, normalise, reverberate
from earscape_training.data.clip import ROOM_RESPONSE, SPEECH
from earscape_training.data.corpus import Pool, Recording
from earscape_training.loop.fitting import Batch, Batches, ExampleCache
from earscape_training.loop.targets import Example, batch_of
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.egocentric.learning import BATCH_SIZE
from earscape_training.recipes.egocentric.networks import LESSONS, SEGMENT_FRAMES

FEATURES = DescriptorSettings()
PLACES = ("cafeteria", "kitchen", "quiet_room", "street", "transit")
VOICES = ("wearer_speaking", "wearer_silent")

_LENGTH = 82_944  # a little more than a segment, and a quick length for the FFT
_USES, _KEPT = 6, 8000
_DESK_NOTES = QUIET_NOTES | {"coughing", "door_wood_creaks", "door_wood_knock", "snoring"}
_ELSEWHERE = {"chainsaw", "forest", "music", "wind_turbulence"}
_SIMULATED_AS = {
    "cafeteria": "cocktail_party",
    "quiet_room": "quiet_indoors",
    "transit": "in_vehicle",
}


def with_places(recordings: Sequence[Recording]) -> list[Recording]:
    """Take each recording's label for its place, unless a place column has all five `PLACES`."""
    if set(PLACES) <= {r.place for r in recordings}:
        return list(recordings)
    return [
        r if r.label in {SPEECH, ROOM_RESPONSE} else replace(r, place=r.label) for r in recordings
    ]


class BadgeMixer:
    """Mixes examples of places, and of the wearer's voice against everything else."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        sounds = [r for r in recordings if r.label not in {SPEECH, ROOM_RESPONSE}]
        places = {r.place for r in sounds}
        self.labels = PLACES if set(PLACES) <= places else tuple(sorted(places - {""}))
        if len(self.labels) < 2:
            raise InvalidTableError(f"Training needs two places or more, and found {self.labels}.")
        self._places = {name: Pool(r for r in sounds if r.place == name) for name in self.labels}
        self._ambience = Ambience(recordings, _LENGTH)
        self._talkers = self._ambience.talkers
        self._simulates = self.labels == PLACES and bool(self._talkers.pool)
        self._desk_sounds = Pool(r for r in sounds if r.note in _DESK_NOTES)
        self._anything = Pool(sounds)
        self._foreign = Pool(
            r
            for r in sounds
            if r.place not in self.labels and (r.label in _ELSEWHERE or r.note in FOREIGN_NOTES)
        )
        self.knows_unknown = bool(self._foreign)

    def places(self, subset: str, teacher: Teacher | None) -> Batches:
        """Return batches of `labels`. In the `foreground` subset the wearer always speaks."""
        if subset == "foreground":
            self._need_talkers()
        share = 1 if subset == "foreground" else 0.5 * bool(self._talkers.pool)
        return partial(
            self._batches, make=partial(self._place, teacher=teacher), speaking_share=share
        )

    def voices(self) -> Batches:
        """Return batches of `VOICES`."""
        self._need_talkers()
        return partial(self._batches, make=self._voice, speaking_share=0)

    def _need_talkers(self) -> None:
        if not self._talkers.pool:
            raise InvalidOptionError(f"The wearer's voice needs recordings labelled {SPEECH}.")

    def _batches(
        self, rng: Generator, make: Callable[[Generator], Example], speaking_share: float
    ) -> Iterator[Batch]:
        """Yield sounds as random badges would describe them, without end."""
        microphones, sounds = Microphones(FEATURES), ExampleCache(make, _USES, _KEPT)
        wearers = ExampleCache(
            lambda rng: mel_magnitudes(self._wearer(rng), FEATURES), 24, _KEPT // 4
        )

        def recorded(example: Example) -> Example:
            heard = example.frames
            if rng.random() < speaking_share:  # powers add, which spares a transform at each use
                voice = np.roll(wearers(rng), rng.integers(len(heard)), axis=0)
                heard = np.sqrt(heard**2 + (voice * np.float32(gain(rng.uniform(0, 16)))) ** 2)
            crop = heard[rng.integers(len(heard) - SEGMENT_FRAMES) :][:SEGMENT_FRAMES]
            heard = microphones.record(rng, crop, any_level_dbfs(rng))
            return replace(example, frames=describe(heard, FEATURES))

        while True:
            yield batch_of([recorded(sounds(rng)) for _ in range(BATCH_SIZE)], parts=LESSONS)

    def _place(self, rng: Generator, teacher: Teacher | None) -> Example:
        """Return a place, somewhere else, or any sound for a teacher's lesson alone."""
        roll, label = rng.random(), None
        if unknown := self.knows_unknown and roll < 0.1:
            samples = self._ambience.assorted(rng, self._foreign)
        elif teacher and roll < 0.5:
            samples = self._ambience.assorted(rng, self._anything)
        else:
            label = int(rng.integers(len(self.labels)))
            samples = self._surroundings(rng, self.labels[label])
        lessons = teacher.lessons(samples, LESSONS) if teacher else None
        return Example(mel_magnitudes(distort(rng, samples), FEATURES), label, lessons, unknown)

    def _voice(self, rng: Generator) -> Example:
        """Return one of `VOICES`. Other people talk too, but further off."""
        if rng.random() < 0.5:
            samples = self._surroundings(rng, choose(rng, self.labels))
        else:
            samples = self._anything.excerpt(rng, _LENGTH, 1.2)
        if rng.random() < 0.3:
            across = synthesis.room_response(rng, rng.uniform(0.35, 1.5), rng.uniform(-14, -2))
            other = reverberate(self._talkers.one(rng, _LENGTH), across)
            samples = mix(other, samples, rng.uniform(-10, 18))
        if speaking := rng.random() < 0.5:
            ratio_db = rng.uniform(0, 20) if rng.random() < 0.8 else rng.uniform(20, 70)
            samples = mix(self._wearer(rng), samples, ratio_db)
        return Example(mel_magnitudes(distort(rng, samples), FEATURES), int(not speaking))

    def _surroundings(self, rng: Generator, place: str) -> Floats:
        if self._simulates:
            if place == "quiet_room" and self._desk_sounds and rng.random() < 0.35:
                return self._office(rng)
            if (made := self._ambience.sometimes(rng, _SIMULATED_AS.get(place, ""))) is not None:
                return made
        pool = self._places[place]
        samples = pool.excerpt(rng, _LENGTH, 1.15 if place == "cafeteria" else 1.3)
        if rng.random() < 0.35:
            samples = mix(samples, pool.excerpt(rng, _LENGTH), rng.uniform(0, 12))
        if place == "kitchen" and rng.random() < 0.15:  # its recordings are mostly close-up events
            room = synthesis.room_tone(rng, _LENGTH)
            samples = mix(self._ambience.rooms.small(rng, samples), room, rng.uniform(8, 35))
        return samples

    def _office(self, rng: Generator) -> Floats:
        """Return a quiet room with people at work in it, which is easily taken for a kitchen."""
        if rng.random() < 0.6:
            room = synthesis.room_tone(rng, _LENGTH)
        else:
            room = self._places["quiet_room"].excerpt(rng, _LENGTH, 1.3)
        count = rng.integers(1, 3)
        work = normalise(sum(self._desk_sounds.excerpt(rng, _LENGTH, 1.2) for _ in range(count)))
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
