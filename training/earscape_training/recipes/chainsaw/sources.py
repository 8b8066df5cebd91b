"""The sounds that chainsaw examples are mixed from: saws, other sounds, and forest beds."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.errors import InvalidTableError
from earscape_training.augment import electrical, engines, synthesis
from earscape_training.augment.effects import (
    RATE_HZ,
    choose,
    filtered,
    frequencies_hz,
    log_uniform,
    low_pass,
    mix,
    normalise,
    reverberate,
    wander,
    waver,
)
from earscape_training.augment.sources import Rooms
from earscape_training.data.clip import ROOM_RESPONSE, SPEECH
from earscape_training.data.corpus import Pool, Recording

SAW = "chainsaw"
NO_SAW = "environment"
SOUND_SAMPLES = 54_000  # a little more than a window, and a quick length for the FFT

_BEDS = ("forest", NO_SAW)
_FLYING = re.compile(r"drone|\bbees?\b|\bfly\b|insect", re.IGNORECASE)
_ENGINES = (engines.steady_motor, engines.lorry, engines.lorry, engines.drone, engines.drone)
# These are mostly heard from close by, or arise in the recorder itself.
_NEARBY = (
    engines.mosquito,
    engines.swarm,
    *(engines.drone,) * 2,
    *(engines.bee,) * 9,
    *(electrical.interference,) * 3,
)


class ChainsawSources:
    """Draws samples at 16 kHz and unit RMS.

    Raises:
        InvalidTableError: There are no saws, or there is nothing else.
    """

    def __init__(self, recordings: Sequence[Recording]) -> None:
        saws = [r for r in recordings if r.label == SAW]
        # Repeated to fill a window, a scrap of a saw would teach that any flutter is one.
        self._saws = Pool(r for r in saws if len(r.samples) > RATE_HZ) or Pool(saws)
        self.negatives = [r for r in recordings if r.label not in {SAW, ROOM_RESPONSE}]
        if not (self._saws and self.negatives):
            raise InvalidTableError(
                "Training needs recordings labelled chainsaw, and others such as environment; "
                f"these are {', '.join(sorted({r.label for r in recordings}))}."
            )
        self._beds = Pool(r for r in recordings if r.label in _BEDS) or Pool(self.negatives)
        self._confusers = Pool(r for r in recordings if r.label == "confuser")
        self._flying = Pool(
            r for r in self._confusers.recordings if _FLYING.search(f"{r.note} {r.origin}")
        )
        self._anything = Pool(r for r in self.negatives if r.label != SPEECH) or self._beds
        self._talkers = Pool(r for r in recordings if r.label == SPEECH)
        self._rooms = Rooms(recordings)
        self.hard_negatives: list[tuple[Recording, int]] = []
        """Where the detector, as trained so far, hears a saw that is not there."""

    def saw(self, rng: Generator) -> Floats:
        """Return a recorded or a simulated saw, close up."""
        if rng.random() < 0.35:
            return normalise(engines.two_stroke(rng, SOUND_SAMPLES))
        # The louder of two, since a saw's recording also has its starter cord and its pauses.
        samples = self._saws.excerpt(rng, SOUND_SAMPLES, 1.35, tries=2)
        return waver(rng, samples, rng.uniform(0.02, 0.08)) if rng.random() < 0.25 else samples

    def other(self, rng: Generator) -> Floats:
        """Return a sound that is no saw, most often one that resembles a saw."""
        roll = rng.random()
        if roll < 0.2:
            return normalise(choose(rng, _ENGINES)(rng, SOUND_SAMPLES))
        if roll < 0.34 and self.hard_negatives:
            recording, start = choose(rng, self.hard_negatives)
            stretch = recording.samples[start : start + SOUND_SAMPLES]
            return normalise(np.resize(stretch, SOUND_SAMPLES))
        if roll < 0.44 and self._flying:
            return self._flying.excerpt(rng, SOUND_SAMPLES, 1.5)
        if roll < 0.74 and self._confusers:
            return self._confusers.excerpt(rng, SOUND_SAMPLES, 1.3)
        pool = self._talkers if roll > 0.96 and self._talkers else self._anything
        samples = pool.excerpt(rng, SOUND_SAMPLES, 1.3)
        return waver(rng, samples, rng.uniform(0.02, 0.08)) if rng.random() < 0.25 else samples

    @staticmethod
    def nearby(rng: Generator) -> Floats:
        """Return an insect or a drone at the microphone, or a hum or buzz in the recorder."""
        return normalise(choose(rng, _NEARBY)(rng, SOUND_SAMPLES))

    def bed(self, rng: Generator) -> Floats:
        """Return a background. A few hum, so that a hum does not rule a saw out."""
        bed = self._beds.excerpt(rng, SOUND_SAMPLES, 1.25)
        roll = rng.random()
        if roll < 0.04:
            return mix(bed, electrical.interference(rng, SOUND_SAMPLES), rng.uniform(0, 20))
        if roll < 0.1:  # a stream, wind or the recorder's own hiss
            steady = synthesis.noise(rng, SOUND_SAMPLES, log_uniform(rng, 80, 2000), rng.random())
            return mix(steady, bed, rng.uniform(0, 30))
        if roll < 0.33:
            return mix(bed, self._beds.excerpt(rng, SOUND_SAMPLES), rng.uniform(0, 15))
        return bed

    def at_a_distance(self, rng: Generator, samples: Floats) -> Floats:
        """Scatter a sound off trunks, dull it with air and leaves, and let the wind fade it."""
        if rng.random() < 0.5:
            samples = self._rooms.large(rng, samples)
        else:
            trees = synthesis.room_response(rng, rng.uniform(0.4, 2), rng.uniform(-12, 8))
            samples = reverberate(samples, trees)
        hz = frequencies_hz(len(samples))
        air = np.exp(-((hz / log_uniform(rng, 1500, 8000)) ** 1.4))
        leaves = low_pass(hz, log_uniform(rng, 350, 2500), rng.uniform(1, 3))
        fading = np.exp(rng.uniform(0, 0.3) * wander(rng, len(samples), 1))
        return normalise(filtered(samples, air * leaves) * fading)
