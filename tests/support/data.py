"""Data sets and archives on disk."""

import csv
import io

import numpy as np

from earscape_training.augment import engines, synthesis
from earscape_training.augment.effects import normalise, wander
from tests.support.sounds import RATE, saved


def _hum(rng, length):
    """Return a hovering bee. Training's darts about, which is much like a singer's vibrato."""
    wing_hz, slope = rng.uniform(140, 300), rng.uniform(1.1, 2.2)
    pitch_hz = wing_hz * np.exp(rng.uniform(0.01, 0.07) * wander(rng, length, rng.uniform(1, 8)))
    nearness = np.exp(rng.uniform(0.2, 0.9) * wander(rng, length, rng.uniform(0.7, 4)))
    return engines._buzz(rng, pitch_hz, slope, roughness=0.03) * nearness


SOURCES = {"beehive": _hum, "choir": synthesis.singing, "pump_room": engines.steady_motor}


def own_sound(label, seconds, seed):
    """Return a sound that is none of the bundled scenes, over a room's own noise."""
    rng, length = np.random.default_rng(seed), round(seconds * RATE)
    sound = normalise(SOURCES[label](rng, length)) + 0.1 * synthesis.room_tone(rng, length)
    return sound * np.float32(rng.uniform(0.01, 0.08))


def write_files(root, files):
    """Write samples as WAV, and bytes as they are."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else saved(content))
    return root


def own_folders(root, files, seconds, seed=0):
    """Write a folder for each of three new labels."""
    sounds = {
        f"{label}/{n}.wav": own_sound(label, seconds, seed + n)
        for label in SOURCES
        for n in range(files)
    }
    return write_files(root, sounds)


def rows_in(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))
