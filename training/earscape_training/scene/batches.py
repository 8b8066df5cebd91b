"""Training batches for the scene network."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from earscape.arrays import Floats
from earscape.features.logmel import compress, mel_magnitudes
from earscape_training.fitting import Batch, recycle
from earscape_training.scene.labels import SCENES
from earscape_training.scene.mixing import SceneMixer
from earscape_training.scene.network import BLOCK_FRAMES, CONTEXT_BLOCKS, FEATURES, HISTORY_SHAPE
from earscape_training.sound.devices import Microphones, distort
from earscape_training.teacher import Teacher, lesson_targets

MIXTURE_SAMPLES = 72_000  # a little more than a crop, and a quick length for the FFT
BATCH_SIZE = 48
_CROP_FRAMES = CONTEXT_BLOCKS * BLOCK_FRAMES
_WINDOWS = CONTEXT_BLOCKS - 1
# A stream is nearly always past its first seconds, so windows with more history count for more.
_WINDOW_WEIGHTS = np.linspace(0.4, 1.6, _WINDOWS, dtype=np.float32)
_UNLABELLED_SHARE = 0.15


@dataclass(frozen=True)
class _Example:
    magnitudes: Floats
    level_dbfs: float
    label: int | None
    lesson: Floats | None


def batches(rng: Generator, mixer: SceneMixer, teacher: Teacher | None) -> Iterator[Batch]:
    """Yield inputs, targets and weights without end."""
    microphones = Microphones(FEATURES)
    for examples in recycle(rng, lambda: _example(rng, mixer, teacher), BATCH_SIZE):
        frames = np.stack([_record(rng, example, microphones) for example in examples])
        labels = np.zeros((BATCH_SIZE, _WINDOWS, len(SCENES)), np.float32)
        lessons, taught = lesson_targets([example.lesson for example in examples])
        for row, example in enumerate(examples):
            if example.label is not None:
                labels[row, :, example.label] = 1
        # A few crops change scene midway, so that the network learns to let go of its history.
        for row in range(3):
            block = int(rng.integers(2, _WINDOWS))
            frames[row, : block * BLOCK_FRAMES] = frames[-1 - row, : block * BLOCK_FRAMES]
            labels[row, : block - 1] = labels[-1 - row, : block - 1]
            labels[row, block - 1] = taught[row] = 0
        yield (
            {"frames": frames, "history": np.zeros((BATCH_SIZE, *HISTORY_SHAPE), np.float32)},
            {"logits": labels, "lesson": lessons},
            {"logits": labels.sum(axis=2) * _WINDOW_WEIGHTS, "lesson": taught},
        )


def _example(rng: Generator, mixer: SceneMixer, teacher: Teacher | None) -> _Example:
    if teacher and mixer.unlabelled and rng.random() < _UNLABELLED_SHARE:
        label, mixture = None, mixer.make_unlabelled(rng)
    else:
        label = int(rng.integers(len(SCENES)))
        mixture = mixer.make(rng, SCENES[label])
    lesson = teacher.lesson(mixture.background) if teacher and mixture.background else None
    magnitudes = mel_magnitudes(distort(rng, mixture.samples), FEATURES)
    return _Example(magnitudes, mixture.level_dbfs, label, lesson)


def _record(rng: Generator, example: _Example, microphones: Microphones) -> Floats:
    start = rng.integers(len(example.magnitudes) - _CROP_FRAMES)
    crop = example.magnitudes[start : start + _CROP_FRAMES]
    if rng.random() < 0.01:  # a clip shorter than a window, mirrored as the service does it
        heard = int(rng.integers(8, 2 * BLOCK_FRAMES))
        crop = np.pad(crop[:heard], ((0, _CROP_FRAMES - heard), (0, 0)), "symmetric")
    return compress(
        microphones.record(rng, crop, example.level_dbfs + rng.uniform(-3, 3)), FEATURES
    )
