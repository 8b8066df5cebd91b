"""Synthesise the sample sounds: `python samples/make.py`. No recording goes into them."""

import shutil
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment import engines, synthesis
from earscape_training.augment.effects import RATE_HZ, gain, normalise

_LENGTH = 6 * RATE_HZ
_FOLDER = Path(__file__).parent
_PAGE_FOLDER = _FOLDER.parent / "service/earscape/server/rest/static/samples"


def music(rng: Generator) -> Floats:
    """Return plucked arpeggios over four chords."""
    sound = np.zeros(_LENGTH + RATE_HZ)
    decay = np.exp(-4 * np.arange(RATE_HZ) / RATE_HZ)
    chords = [(0, 4, 7, 12), (-3, 0, 4, 9), (-7, -3, 0, 5), (-5, -1, 2, 7)]
    for beat in range(24):
        pitch_hz = np.full(RATE_HZ, 262 * 2 ** (chords[beat // 6][beat % 4] / 12), np.float32)
        note = synthesis.harmonics(rng, pitch_hz, np.arange(1, 12, dtype=np.float32) ** -1.3)
        sound[beat * RATE_HZ // 4 :][:RATE_HZ] += note * decay
    return normalise(sound[:_LENGTH])


def commute(rng: Generator) -> Floats:
    """Return a minute in a quiet room, and then a minute in a car."""
    room = normalise(synthesis.room_tone(rng, _LENGTH)) * gain(-58)
    car = normalise(synthesis.cabin(rng, _LENGTH)) * gain(-24)
    return np.concatenate([np.tile(room, 10), np.tile(car, 10)])


def main() -> None:
    """Write the files beside this script, and one for each task among the page's."""
    rng = np.random.default_rng(1)
    sounds = {
        "wind": synthesis.microphone_wind(rng, _LENGTH),
        "car": synthesis.cabin(rng, _LENGTH),
        "music": music(rng),
    }
    for name, sound in sounds.items():
        soundfile.write(_FOLDER / f"{name}.wav", sound * gain(-24), RATE_HZ)
    saw = normalise(engines.two_stroke(rng, 2 * _LENGTH))
    forest = synthesis.noise(rng, 10 * _LENGTH, 400, 0.7)
    forest[4 * _LENGTH : 6 * _LENGTH] += 3 * saw
    forest[_LENGTH : 2 * _LENGTH] += 3 * normalise(engines.mosquito(rng, _LENGTH))
    soundfile.write(_FOLDER / "forest.ogg", forest * gain(-36), RATE_HZ, subtype="OPUS")
    journey = np.concatenate([np.tile(sound, 3) for sound in sounds.values()])
    soundfile.write(_FOLDER / "journey.ogg", journey * gain(-24), RATE_HZ, subtype="OPUS")

    shutil.copy(_FOLDER / "journey.ogg", _PAGE_FOLDER / "timeline.ogg")
    shutil.copy(_FOLDER / "forest.ogg", _PAGE_FOLDER / "chainsaw.ogg")
    soundfile.write(_PAGE_FOLDER / "scene.ogg", sounds["car"] * gain(-24), RATE_HZ, subtype="OPUS")
    soundfile.write(_PAGE_FOLDER / "egocentric.ogg", commute(rng), RATE_HZ, subtype="OPUS")


if __name__ == "__main__":
    main()
