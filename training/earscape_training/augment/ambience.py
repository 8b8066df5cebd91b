"""Whole surroundings that were never recorded."""

from collections.abc import Callable, Sequence

from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment import electrical, synthesis
from earscape_training.augment.effects import coloured, mix
from earscape_training.augment.sources import Rooms, Talkers
from earscape_training.data.clip import UNLABELLED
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
        self.rooms = Rooms(recordings)
        self.talkers = Talkers(recordings)
        others = [r for r in recordings if r.label == UNLABELLED]
        self._clatter = Pool(r for r in others if r.place == "kitchen")
        self._small_sounds = Pool(r for r in others if r.note in QUIET_NOTES)
        # Each simulation, and how many recorded groups it is taken to be worth.
        self._simulations: dict[str, tuple[Callable[[Generator], Floats], int]] = {
            "cocktail_party": (self._crowd, 12),
            "in_traffic": (lambda rng: synthesis.road(rng, length), 4),
            "in_vehicle": (lambda rng: synthesis.cabin(rng, length), 10),
            "interfering_speakers": (self._rivals, 8),
            "music": (self._music, 16),
            "quiet_indoors": (self._quiet_room, 26),
            "wind_turbulence": (self._wind, 14),
        }

    def sometimes(self, rng: Generator, environment: str, groups: int) -> Floats | None:
        """Now and then return a simulated environment: the more often, the fewer its `groups`."""
        if environment not in self._simulations:
            return None
        simulate, worth = self._simulations[environment]
        return simulate(rng) if rng.random() * (worth + groups) < worth else None

    def assorted(self, rng: Generator, pool: Pool) -> Floats:
        """Return one or two of a pool's sounds, perhaps in a room."""
        samples = pool.excerpt(rng, self._length, 1.35)
        if rng.random() < 0.45:
            samples = mix(samples, pool.excerpt(rng, self._length), rng.uniform(-3, 12))
        if rng.random() < 0.3:
            samples = self.rooms.any(rng, samples)
        if rng.random() < 0.3:
            samples = mix(samples, self.room_tone(rng), rng.uniform(-8, 25))
        return samples

    def in_any_room(self, rng: Generator, samples: Floats) -> Floats:
        """Play a sound in a small or large room that has its own faint noise."""
        return mix(self.rooms.any(rng, samples), self.room_tone(rng), rng.uniform(15, 60))

    def room_tone(self, rng: Generator) -> Floats:
        """Return an empty room: a real one from a talker's pauses, or a simulated one."""
        if self.talkers.pool and rng.random() < 0.65:
            tone = self.talkers.room_tone(rng, self._length)
            if tone is not None:
                return tone
        return synthesis.room_tone(rng, self._length)

    def _music(self, rng: Generator) -> Floats:
        if rng.random() < 0.35:
            return self.in_any_room(rng, synthesis.singing(rng, self._length))
        # Without these, the only exact and steady tones that it hears are hum and buzz.
        parts = [synthesis.melody(rng, self._length) for _ in range(2)]
        tune = mix(parts[0], parts[1], rng.uniform(0, 12)) if rng.random() < 0.4 else parts[0]
        return self.in_any_room(rng, tune) if rng.random() < 0.5 else tune

    def _quiet_room(self, rng: Generator) -> Floats:
        roll = rng.random()
        if roll < 0.14:
            return electrical.interference(rng, self._length)
        tone = synthesis.fan(rng, self._length) if roll < 0.42 else self.room_tone(rng)
        return self._with_event(rng, tone, self._small_sounds, rng.uniform(-15, 8))

    def _wind(self, rng: Generator) -> Floats:
        simulate = synthesis.microphone_wind if rng.random() < 0.55 else synthesis.open_air_wind
        return simulate(rng, self._length)

    def _crowd(self, rng: Generator) -> Floats:
        crowd = self.talkers.several(rng, self._length, int(rng.integers(7, 24)), 12)
        crowd = self._with_event(rng, crowd, self._clatter, rng.uniform(-18, -4))
        return coloured(rng, self.in_any_room(rng, crowd), 3)

    def _rivals(self, rng: Generator) -> Floats:
        voices = self.talkers.several(rng, self._length, 2 + int(rng.random() < 0.4), 6)
        if rng.random() < 0.85:
            voices = self.rooms.any(rng, voices)
        return mix(voices, self.room_tone(rng), rng.uniform(12, 50))

    def _with_event(self, rng: Generator, samples: Floats, pool: Pool, ratio_db: float) -> Floats:
        if not pool or rng.random() < 0.55:
            return samples
        event = self.rooms.small(rng, pool.excerpt(rng, self._length, 1.2))
        return mix(event, samples, ratio_db)
