"""Clips to batches of windows, with the paper's augmentations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from earscape.audio.arrays import Floats
from earscape.features.logmel import log_mel
from earscape_training.augment.effects import RATE_HZ, gain
from earscape_training.data.corpus import Recording
from earscape_training.data.spool import Spooled
from earscape_training.recipes.openyamnet.recipe import Recipe
from earscape_training.yamnet.weights import FEATURES, HOP_FRAMES, WINDOW_FRAMES

_BATCH_SIZE = 32
_CLIP_SAMPLES = 10 * RATE_HZ
_WINDOW_SAMPLES = (WINDOW_FRAMES - 1) * FEATURES.hop_samples + FEATURES.frame_samples


@dataclass(frozen=True)
class LabelledClip:
    """About 10 s of a recording."""

    samples: Spooled
    label: int


def clips_in(recordings: Sequence[Recording], labels: Sequence[str]) -> list[LabelledClip]:
    """Cut recordings into clips."""
    return [
        LabelledClip(piece, labels.index(r.label))
        for r in recordings
        for piece in r.samples.pieces(_CLIP_SAMPLES)
    ]


def window_batches(
    rng: Generator, clips: Sequence[LabelledClip], recipe: Recipe | None
) -> Iterator[tuple[Floats, NDArray[np.intp]]]:
    """Yield all the clips' windows and labels, shuffled, and augmented if there is a recipe."""
    sounds = (augmented(rng, c.samples[:], recipe) if recipe else c.samples[:] for c in clips)
    windows = [_windows(sound) for sound in sounds]
    labels = np.repeat([clip.label for clip in clips], [len(part) for part in windows])
    frames = np.concatenate(windows)
    order = rng.permutation(len(labels))
    for rows in np.array_split(order, -(-len(order) // _BATCH_SIZE)):
        yield frames[rows], labels[rows]


def augmented(rng: Generator, samples: Floats, recipe: Recipe) -> Floats:
    """Apply a gain, noise and a stretch, each with a chance of one half."""
    louder, noisy, stretched = (rng.random(3) < 0.5) & recipe.augment
    if louder:
        samples = samples * np.float32(gain(rng.uniform(-1, 1) * recipe.augment_gain_db))
    if noisy:
        samples = samples + rng.uniform(-1, 1, len(samples)).astype("f4") * recipe.augment_noise
    if stretched and recipe.augment_stretch:
        length = round(len(samples) * (1 + rng.uniform(-1, 1) * recipe.augment_stretch))
        samples = scipy.signal.resample(samples, scipy.fft.next_fast_len(length))
    return samples


def _windows(samples: Floats) -> Floats:
    frames = log_mel(np.resize(samples, max(len(samples), _WINDOW_SAMPLES)), FEATURES)
    return sliding_window_view(frames, WINDOW_FRAMES, axis=0)[::HOP_FRAMES].transpose(0, 2, 1)
