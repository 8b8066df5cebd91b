"""A set of scenes that shares no step with training's mixer, for `earscape evaluate`.

A model that has only learned our mixing does badly on it. Its clips are short, have speech at its
active level, in rooms made by mirroring, and are saved in codecs that training never uses.
"""

import csv
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import typer
from numpy.random import Generator
from scipy import signal

from benchmarks.harness import encoded
from earscape_training.data.clip import RATE_HZ, SPEECH, read_audio
from earscape_training.data.listing import clips_of
from earscape_training.data.scenes import QUIET, SCENES
from earscape_training.enums import Split

# Container, codec, bit rate and sample rate.
_FORMS = (
    ("wav", "pcm_mulaw", 0, 8000),
    ("wav", "adpcm_ima_wav", 0, 8000),
    ("wav", "g722", 0, 16000),
    ("asf", "wmav2", 24_000, 16000),
)
_TELEPHONE = signal.butter(4, (300, 3400), "bandpass", fs=RATE_HZ, output="sos")
_HALL = "reverberant_environment"

Draw = Callable[[str], tuple[np.ndarray, str]]  # a label to an excerpt at unit RMS, and its group


def main(corpus: Path, output: Path, split: Split = Split.VALIDATION, per_class: int = 100) -> None:
    """Write the clips and their table, from one split of a corpus."""
    files = defaultdict(lambda: defaultdict(list))
    for clip in clips_of(corpus, {split}, "Listing"):
        files[clip.label][clip.group].append(clip.audio)
    rng = np.random.default_rng(0)
    read = cache(read_audio)
    rows = []
    output.mkdir(parents=True)
    for number, (_, scene) in enumerate(product(range(per_class), SCENES)):
        length = int(rng.uniform(1.5, 5) * RATE_HZ)

        def draw(label: str, length: int = length) -> tuple[np.ndarray, str]:
            group = rng.choice(sorted(files[label]))
            sound = read(rng.choice(files[label][group]))
            excerpt = np.resize(sound[rng.integers(max(1, len(sound) - length)) :], length)
            return excerpt / (excerpt.std() + 1e-9), group

        samples, group = draw(scene.environment)
        if scene.name != scene.environment:
            samples = samples + _talker(rng, draw, scene.environment)
        form = _FORMS[rng.integers(len(_FORMS))]
        if form[1] == "pcm_mulaw":
            samples = signal.sosfilt(_TELEPHONE, samples)
        peak_dbfs = rng.uniform(-40, -25) if scene.name == QUIET else rng.uniform(-25, -1)
        samples = samples * 10 ** (peak_dbfs / 20) / (abs(samples).max() + 1e-9)
        name = f"{number:04d}.{form[1]}.{form[0]}"
        (output / name).write_bytes(encoded(samples.astype("f4"), *form))
        rows.append((name, scene.name, group))
    with (output / "clips.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("file", "label", "group"), *rows])


def _talker(rng: Generator, draw: Draw, environment: str) -> np.ndarray:
    """Return speech, at the level at which it lies over surroundings of unit RMS."""
    voice, _ = draw(SPEECH)
    if environment in {QUIET, _HALL}:
        size_m = rng.uniform((20, 15, 8), (45, 30, 15)) if environment == _HALL else (5, 4, 2.6)
        response = _shoebox(rng, np.array(size_m), 0.9 if environment == _HALL else 0.7)
        voice = signal.fftconvolve(voice, response)[: len(voice)]
    powers = np.square(voice[: len(voice) // 320 * 320]).reshape(-1, 320).mean(axis=1)
    active = np.sqrt(powers[powers >= powers.max() / 300].mean()) + 1e-9
    ratio_db = rng.uniform(20, 35) if environment == QUIET else rng.choice((0, 5, 10, 15))
    return voice / active * 10 ** (ratio_db / 20)


def _shoebox(rng: Generator, size_m: np.ndarray, reflection: float) -> np.ndarray:
    """Return a room's response, from the talker's images in its walls."""
    talker, microphone = rng.uniform(0.2, 0.8, (2, 3)) * size_m
    orders = np.mgrid[-14:15, -14:15, -14:15].reshape(3, -1).T
    images = orders * size_m + np.where(orders % 2, size_m - talker, talker)
    distances_m = np.linalg.norm(images - microphone, axis=1)
    bounces = abs(orders).sum(axis=1)
    delays = ((distances_m - distances_m.min()) / 343 * RATE_HZ).astype(int)
    return np.bincount(delays, (-reflection) ** bounces / distances_m)


if __name__ == "__main__":
    typer.run(main)
