"""Training batches for the chainsaw detectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.features.logmel import LogMelSettings, compress, mel_magnitudes
from earscape_training.augment.effects import RATE_HZ, gain, normalise, resample
from earscape_training.augment.microphones import Microphones
from earscape_training.data.corpus import Recording
from earscape_training.loop.targets import Batch, Example, batch_of
from earscape_training.recipes.chainsaw.mixing import ChainsawMixer
from earscape_training.recipes.chainsaw.networks import Architecture

_SAW_SHARE = 0.42
_MINING_STEPS = 500
_MINED_RECORDINGS = 800


@dataclass(frozen=True)
class MinedBatches:
    """Makes batches, and now and then mines the detector so far for hard negatives."""

    architecture: Architecture
    mixer: ChainsawMixer
    detect: Callable[[Floats], Floats]  # frames to a score for each window

    def __call__(self, rng: Generator) -> Iterator[Batch]:
        """Yield inputs, targets and weights without end."""
        for step in count(1):
            if step % _MINING_STEPS == 0:
                self._mine(rng)
            yield batch_of([self._example(rng) for _ in range(self.architecture.batch_size)])

    @cached_property
    def _microphones(self) -> Microphones | None:
        features = self.architecture.features
        return Microphones(features) if isinstance(features, LogMelSettings) else None

    def _example(self, rng: Generator) -> Example:
        saw = rng.random() < _SAW_SHARE
        samples, distillation_targets = self.mixer.make(rng, saw=saw)
        return Example(self._record(rng, samples), int(not saw), distillation_targets)

    def _record(self, rng: Generator, samples: Floats) -> Floats:
        """Return one window of a mixture, as a random recorder hears it."""
        size = self.architecture.window_frames
        if microphones := self._microphones:
            features = microphones.features
            length = (size - 1) * features.hop_samples + features.frame_samples
            crop = mel_magnitudes(samples[rng.integers(len(samples) - length) :][:length], features)
            return compress(microphones.record(rng, crop, rng.uniform(-65, -10)), features)
        frames = self.architecture.features.extractor()(samples * gain(rng.uniform(-60, -10)))
        return _shift_mask_and_blur(rng, frames[rng.integers(len(frames) - size + 1) :][:size])

    def _mine(self, rng: Generator) -> None:
        """Keep the highest-scoring twentieth of some recordings, and the last two such harvests."""
        sources = self.mixer.sources
        hop_s = self.architecture.hop_frames * self.architecture.features.frame_hop_s
        found: list[tuple[float, Recording, int]] = []
        for index in rng.permutation(len(sources.negatives))[:_MINED_RECORDINGS]:
            recording = sources.negatives[index]
            scores = self.detect(self._frames(recording.samples[: 30 * RATE_HZ]))
            found.append((float(scores.max()), recording, round(scores.argmax() * hop_s * RATE_HZ)))
        found.sort(key=lambda item: -item[0])
        worst = [(recording, start) for _, recording, start in found[: 1 + len(found) // 20]]
        sources.hard_negatives = [*sources.hard_negatives[-2 * len(worst) :], *worst]

    def _frames(self, samples: Floats) -> Floats:
        """Return a recording's frames at a usual level, filled or cut to whole windows."""
        features = self.architecture.features
        samples = normalise(np.resize(samples, max(len(samples), 4 * RATE_HZ))) * gain(-30)
        frames = features.extractor()(resample(samples, features.sample_rate_hz))
        spare = (len(frames) - self.architecture.window_frames) % self.architecture.hop_frames
        return frames[: len(frames) - spare]


def _shift_mask_and_blur(rng: Generator, frames: Floats) -> Floats:
    """Apply the frugal detector's own augmentations: a time shift, a rectangle and noise."""
    shift = int(rng.integers(6))
    frames = np.pad(frames[shift:], ((0, shift), (0, 0)))
    frame, band = rng.integers(frames.shape)
    frames[frame : frame + rng.integers(12), band : band + rng.integers(80)] = 0
    return frames + 0.02 * rng.standard_normal(frames.shape, np.float32)
