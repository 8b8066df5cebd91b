"""Training batches for the scene network."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from earscape.features.frames import mirrored
from earscape.features.logmel import LogMelSettings, compress, mel_magnitudes
from earscape_training.augment.devices import Microphones, with_any_bass
from earscape_training.loop.fitting import Batch
from earscape_training.loop.targets import Example, batch_of
from earscape_training.recipes.scene.network import (
    BLOCK_FRAMES,
    CONTEXT_BLOCKS,
    FEATURES,
    HISTORY_SHAPE,
)
from earscape_training.recipes.scene.recorded import LESSONS, Mixture, RecordedScenes

BATCH_SIZE = 48
_CROP_FRAMES = CONTEXT_BLOCKS * BLOCK_FRAMES
_CROP_SAMPLES = (_CROP_FRAMES - 1) * FEATURES.hop_samples + FEATURES.frame_samples
_WINDOWS = CONTEXT_BLOCKS - 1
# A stream is nearly always past its first seconds, so windows with more history count for more.
_WINDOW_WEIGHTS = np.linspace(0.6, 1.4, _WINDOWS, dtype=np.float32)
_CHANGING_CROPS = 3


def batches(rng: Generator, scenes: RecordedScenes, features: LogMelSettings) -> Iterator[Batch]:
    """Yield inputs, targets and weights without end."""
    microphones = Microphones(features)
    while True:
        mixtures = [scenes.make(rng) for _ in range(BATCH_SIZE)]
        examples = [_record(rng, mixture, microphones, features) for mixture in mixtures]
        inputs, targets, weights = batch_of(examples, _WINDOWS, LESSONS)
        shares = np.stack([mixture.target(len(scenes.labels)) for mixture in mixtures])
        totals = shares.sum(axis=1, keepdims=True)
        # TensorFlow's gradient of the cross-entropy holds only for targets that sum to 1.
        targets["logits"] = (shares / totals.clip(min=1e-6))[:, None].repeat(_WINDOWS, axis=1)
        weights["logits"] = totals * _WINDOW_WEIGHTS
        # A few crops change scene midway, so that the network learns to let go of its history.
        for row in range(_CHANGING_CROPS):
            block = int(rng.integers(2, _WINDOWS))
            before = slice(block * BLOCK_FRAMES)
            inputs["frames"][row, before] = inputs["frames"][-1 - row, before]
            weights["logits"][row, :block] = weights["unknown"][row, :block] = 0
            weights["lesson"][row] = 0
        yield inputs | {"history": np.zeros((BATCH_SIZE, *HISTORY_SHAPE), "f4")}, targets, weights


def _record(
    rng: Generator, mixture: Mixture, microphones: Microphones, features: LogMelSettings
) -> Example:
    start = rng.integers(len(mixture.samples) - _CROP_SAMPLES)
    samples = with_any_bass(rng, mixture.samples[start:][:_CROP_SAMPLES])
    crop, lessons = mel_magnitudes(samples, features), mixture.lessons
    if rng.random() < 0.01:  # a clip shorter than a window, mirrored as the service does it
        heard = int(rng.integers(4, 2 * BLOCK_FRAMES))
        crop, lessons = mirrored(crop[:heard], _CROP_FRAMES), None
    frames = compress(microphones.record(rng, crop, mixture.level_dbfs), features)
    return Example(frames, mixture.label, lessons, mixture.unknown)
