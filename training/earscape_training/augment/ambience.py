"""Whole surroundings that were never recorded."""

from collections.abc import Sequence

from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment import synthesis
from earscape_training.augment.effects import mix
from earscape_training.augment.sources import Rooms, Talkers
from earscape_training.data.corpus import Pool, Recording

# Small sounds that leave a room quiet, as ESC-50 names them in the table's `note` column.
QUIET_NOTES = {"clock_tick", "keyboard_typing", "mouse_click", "breathing", "footsteps"}
# And sounds that, in the foreground, are no scene and no place.
FOREIGN_NOTES = {
    "cat", "church_bells", "clock_alarm", "cow", "crackling_fire", "crying_baby", "dog",
    "fireworks", "hen", "pig", "rooster", "sheep", "siren", "toilet_flush",
}  # fmt: skip


class Ambience:
    """Builds surroundings from noise, talkers, rooms and the recordings labelled `other`."""

    def __init__(self, recordings: Sequence[Recording], length: int) -> None:
        self._length = length
        self.rooms, self.talkers = Rooms(recordings), Talkers(recordings)
        others = [r for r in recordings if r.label == "other"]
        self._clatter = Pool(r for r in others if r.place == "kitchen")
        self._small_sounds = Pool(r for r in others if r.note in QUIET_NOTES)

    def assorted(self, rng: Generator, pool: Pool) -> Floats:
        """Return any sound or two, anywhere: a teacher has something to say about them all."""
        samples = pool.excerpt(rng, self._length, 1.35)
        if rng.random() < 0.45:
            samples = mix(samples, pool.excerpt(rng, self._length), rng.uniform(-3, 12))
        if rng.random() < 0.3:
            samples = self.rooms.any(rng, samples)
        if rng.random() < 0.3:
            samples = mix(samples, synthesis.room_tone(rng, self._length), rng.uniform(-8, 25))
        return samples

    def sometimes(self, rng: Generator, environment: str) -> Floats | None:
        """Now and then, return a simulated scene: the more often, the scarcer its recordings."""
        roll, length = rng.random(), self._length
        match environment:
            case "wind_turbulence" if roll < 0.2:
                return synthesis.microphone_wind(rng, length)
            case "in_vehicle" if roll < 0.2:
                return synthesis.cabin(rng, length)
            case "music" if roll < 0.06:
                return self.in_any_room(rng, synthesis.singing(rng, length))
            case "quiet_indoors" if roll < 0.4:
                tone = synthesis.room_tone(rng, length)
                return self._add(rng, tone, self._small_sounds, rng.uniform(-15, 8))
            case "cocktail_party" if roll < 0.2:
                crowd = self.talkers.several(rng, length, int(rng.integers(7, 20)), 10)
                crowd = self._add(rng, crowd, self._clatter, rng.uniform(-18, -4))
                return self.in_any_room(rng, crowd)
            case "interfering_speakers" if roll < 0.65:
                group = self.talkers.several(rng, length, 2 + int(rng.random() < 0.3), 6)
                group = self.rooms.any(rng, group) if rng.random() < 0.85 else group
                return mix(group, synthesis.room_tone(rng, length), rng.uniform(15, 55))
        return None

    def _add(self, rng: Generator, samples: Floats, pool: Pool, ratio_db: float) -> Floats:
        if not pool or rng.random() < 0.5:
            return samples
        event = self.rooms.small(rng, pool.excerpt(rng, self._length, 1.2))
        return mix(event, samples, ratio_db)

    def in_any_room(self, rng: Generator, samples: Floats) -> Floats:
        """Play a sound in a small or large room that has its own faint noise."""
        tone = synthesis.room_tone(rng, self._length)
        return mix(self.rooms.any(rng, samples), tone, rng.uniform(15, 60))
