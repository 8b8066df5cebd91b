"""Training batches for the scene network: mixtures, each recorded by a random device."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.features.frames import mirrored
from earscape.features.logmel import band_centres_hz, compress, mel_magnitudes
from earscape_training.augment.effects import gain, normalise
from earscape_training.augment.microphones import Microphones, suppress_noise
from earscape_training.loop.targets import Batch, Example, batch_of
from earscape_training.recipes.scene.mixture import DISTILLED_PARTS, Mixture, Sound, Speech
from earscape_training.recipes.scene.network import BLOCK_FRAMES, CONTEXT_BLOCKS

BATCH_SIZE = 48
SNR_RANGE_DB = (-15, 30)  # the low end also stands for no speech at all

_CROP_FRAMES = CONTEXT_BLOCKS * BLOCK_FRAMES
_WINDOWS = CONTEXT_BLOCKS - 1
# A stream is nearly always past its first seconds, so windows with more history count for more.
_WINDOW_WEIGHTS = np.linspace(0.7, 1.3, _WINDOWS, dtype=np.float32)
_CHANGING_CROPS = 3
_ONSET_SHARE = 0.1


@dataclass(frozen=True)
class SceneBatches:
    """Makes batches without end. One device records the voice and the backdrop together."""

    make: Callable[[Generator], Mixture]
    labels: int
    microphones: Microphones
    history_shape: tuple[int, ...]

    def __call__(self, rng: Generator) -> Iterator[Batch]:
        """Yield inputs, targets and weights."""
        history = np.zeros((BATCH_SIZE, *self.history_shape), np.float32)
        while True:
            inputs, targets, weights = self._batch(rng)
            yield inputs | {"history": history}, targets, weights

    def _batch(self, rng: Generator) -> Batch:
        mixtures = [self.make(rng) for _ in range(BATCH_SIZE)]
        # In some crops the scene, or the speech in it, begins only at a later block. That teaches
        # the network to let go of its history.
        first_blocks = [
            int(rng.integers(2, _WINDOWS))
            if row < _CHANGING_CROPS or (mixture.speech and rng.random() < _ONSET_SHARE)
            else 0
            for row, mixture in enumerate(mixtures)
        ]
        examples = [self._record(rng, *pair) for pair in zip(mixtures, first_blocks, strict=True)]
        inputs, targets, weights = batch_of(examples, _WINDOWS, DISTILLED_PARTS)
        shares = np.stack([mixture.target(self.labels) for mixture in mixtures])
        totals = shares.sum(axis=1, keepdims=True)
        # TensorFlow's gradient of the cross-entropy holds only for targets that sum to 1.
        targets["logits"] = (shares / totals.clip(min=1e-6))[:, None].repeat(_WINDOWS, axis=1)
        weights["logits"] = totals * _WINDOW_WEIGHTS
        for row, block in enumerate(first_blocks):
            for name in ("logits", "unknown", "snr_db"):
                weights[name][row, :block] = 0
            if row < _CHANGING_CROPS:
                before = slice(block * BLOCK_FRAMES)
                inputs["frames"][row, before] = inputs["frames"][-1 - row, before]
                weights["distillation"][row] = 0
        return inputs, targets, weights

    def _record(self, rng: Generator, mixture: Mixture, first_block: int) -> Example:
        features = self.microphones.features
        response = self.microphones.response(rng)
        samples = self._crop(rng, mixture.backdrop)
        snr_db: float | None = SNR_RANGE_DB[0] if mixture.speechless else None
        if mixture.speech:
            gain_db, snr_db = self._voice_gain_db(mixture.speech, mixture.backdrop, response)
            voice = self._crop(rng, mixture.speech.voice) * np.float32(gain(gain_db))
            voice[: first_block * BLOCK_FRAMES * features.hop_samples] = 0
            samples = samples + voice
        magnitudes = mel_magnitudes(normalise(samples), features)
        distillation_targets = mixture.backdrop.distillation_targets
        if not first_block and rng.random() < 0.01:  # a clip shorter than a window, as it is served
            magnitudes = mirrored(magnitudes[: rng.integers(4, 2 * BLOCK_FRAMES)], _CROP_FRAMES)
            distillation_targets = snr_db = None
        magnitudes = self.microphones.record(rng, magnitudes, mixture.level_dbfs, response)
        if mixture.speech and rng.random() < 0.08:
            magnitudes = suppress_noise(rng, magnitudes)
            snr_db = None
        frames = compress(magnitudes, features)
        return Example(frames, mixture.label, distillation_targets, mixture.unknown, snr_db)

    def _crop(self, rng: Generator, sound: Sound) -> Floats:
        features = self.microphones.features
        length = (_CROP_FRAMES - 1) * features.hop_samples + features.frame_samples
        start = rng.integers(len(sound.samples) - length)
        return sound.samples[start : start + length]

    def _voice_gain_db(
        self, speech: Speech, backdrop: Sound, response: Floats
    ) -> tuple[float, float]:
        """Return the voice's gain, and the unweighted speech-to-noise ratio that the device hears.

        The ratio is set after the device's response. Set before it, a device without bass would
        leave nothing of a car, and the example would be speech in quiet under another label.
        """

        def lead_db(weights: Floats) -> float:
            voice = speech.voice.band_powers @ weights
            return float(10 * np.log10(voice / (backdrop.band_powers @ weights)))

        heard = np.square(response)
        gain_db = speech.ratio_db - lead_db(heard * self._a_weights if speech.a_weighted else heard)
        return gain_db, float(np.clip(gain_db + lead_db(heard), *SNR_RANGE_DB))

    @cached_property
    def _a_weights(self) -> Floats:
        """The A-weighting of each band's power, up to a constant, and flat in the treble."""
        squares = band_centres_hz(self.microphones.features) ** 2
        weights = squares**2 / ((squares + 107.7**2) * (squares + 737.9**2))
        return np.asarray(weights * (squares / (squares + 20.6**2)) ** 2, np.float32)
