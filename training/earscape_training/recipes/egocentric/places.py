"""The sounds that a badge's examples are mixed from: places, and the wearer's voice."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.errors import InvalidTableError
from earscape_training.augment import synthesis
from earscape_training.augment.ambience import FOREIGN_NOTES, QUIET_NOTES, Ambience
from earscape_training.augment.effects import coloured, mix, normalise, reverberate
from earscape_training.data.clip import ROOM_RESPONSE, SPEECH
from earscape_training.data.corpus import Pool, Recording

QUIET_ROOM = "quiet_room"
PLACES = ("cafeteria", "kitchen", QUIET_ROOM, "street", "transit")
SOUND_SAMPLES = 82_944  # a little more than a segment, and a quick length for the FFT

_DESK_NOTES = QUIET_NOTES | {"coughing", "door_wood_creaks", "door_wood_knock", "snoring"}
_ELSEWHERE = {"chainsaw", "forest", "music", "wind_turbulence"}
_SIMULATED_AS = {
    "cafeteria": "cocktail_party",
    QUIET_ROOM: "quiet_indoors",
    "street": "in_traffic",
    "transit": "in_vehicle",
}


def with_places(recordings: Sequence[Recording]) -> list[Recording]:
    """Take each recording's label for its place, unless a place column has all five `PLACES`."""
    if set(PLACES) <= {r.place for r in recordings}:
        return list(recordings)
    return [
        r if r.label in {SPEECH, ROOM_RESPONSE} else replace(r, place=r.label) for r in recordings
    ]


class PlaceSounds:
    """Draws samples of places and of voices.

    Raises:
        InvalidTableError: The recordings have no place.
    """

    def __init__(self, recordings: Sequence[Recording]) -> None:
        sounds = [r for r in recordings if r.label not in {SPEECH, ROOM_RESPONSE}]
        places = {r.place for r in sounds}
        self.labels = PLACES if set(PLACES) <= places else tuple(sorted(places - {""}))
        if not self.labels:
            raise InvalidTableError("Training needs recordings of places, and found none.")
        self.ambience = Ambience(recordings, SOUND_SAMPLES)
        self.talkers = self.ambience.talkers
        self.anything = Pool(sounds)
        self.foreign = Pool(
            r
            for r in sounds
            if r.place not in self.labels and (r.label in _ELSEWHERE or r.note in FOREIGN_NOTES)
        )
        self._places = {name: Pool(r for r in sounds if r.place == name) for name in self.labels}
        self._desk_sounds = Pool(r for r in sounds if r.note in _DESK_NOTES)
        self._simulates = self.labels == PLACES and bool(self.talkers.pool)

    def place(self, rng: Generator, name: str) -> Floats:
        """Return a place without the wearer's voice."""
        pool = self._places[name]
        if self._simulates:
            if name == QUIET_ROOM and self._desk_sounds and rng.random() < 0.2:
                return self._office(rng)
            simulated = self.ambience.sometimes(rng, _SIMULATED_AS.get(name, ""), pool.groups)
            if simulated is not None:
                return simulated
        samples = pool.excerpt(rng, SOUND_SAMPLES, 1.15 if name == "cafeteria" else 1.3)
        if rng.random() < 0.35:
            samples = mix(samples, pool.excerpt(rng, SOUND_SAMPLES), rng.uniform(0, 12))
        if name == "kitchen" and rng.random() < 0.2:  # its recordings are mostly close-up events
            room = self.ambience.room_tone(rng)
            samples = mix(self.ambience.rooms.small(rng, samples), room, rng.uniform(8, 35))
        return samples

    def wearer(self, rng: Generator) -> Floats:
        """Return a close, nearly dry voice."""
        voice = self.talkers.one(rng, SOUND_SAMPLES)
        if rng.random() < 0.25:  # a remark, not a monologue
            voice[: int(rng.uniform(0.2, 0.6) * SOUND_SAMPLES)] = 0
            voice = np.roll(voice, rng.integers(SOUND_SAMPLES))
        if rng.random() < 0.4:
            near = synthesis.room_response(rng, rng.uniform(0.2, 0.9), rng.uniform(8, 22))
            voice = reverberate(voice, near)
        return coloured(rng, voice, 3) if rng.random() < 0.3 else voice

    def bystander(self, rng: Generator) -> Floats:
        """Return a voice from across a room."""
        across = synthesis.room_response(rng, rng.uniform(0.35, 1.5), rng.uniform(-14, -2))
        return reverberate(self.talkers.one(rng, SOUND_SAMPLES), across)

    def _office(self, rng: Generator) -> Floats:
        """Return a quiet room with people at work in it, which is easily taken for a kitchen."""
        if rng.random() < 0.6:
            room = self.ambience.room_tone(rng)
        else:
            room = self._places[QUIET_ROOM].excerpt(rng, SOUND_SAMPLES, 1.3)
        count = rng.integers(1, 3)
        work = normalise(
            sum(self._desk_sounds.excerpt(rng, SOUND_SAMPLES, 1.2) for _ in range(count))
        )
        if rng.random() < 0.4:
            murmur = self.talkers.several(rng, SOUND_SAMPLES, int(rng.integers(1, 3)), 6)
            work = mix(murmur, work, rng.uniform(-12, 3))
        across = synthesis.room_response(rng, rng.uniform(0.3, 1.2), rng.uniform(-10, 5))
        return mix(reverberate(work, across), room, rng.uniform(-12, 10))
