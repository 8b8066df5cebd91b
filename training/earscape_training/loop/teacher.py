"""Distillation from YAMNet: its activations on each example are a second thing to predict."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earscape.audio.arrays import Floats
from earscape_training.augment.effects import RATE_HZ
from earscape_training.data.clip import ROOM_RESPONSE
from earscape_training.data.corpus import Pool, Recording
from earscape_training.yamnet.encoder import Aspect, YamnetEncoder, texture
from earscape_training.yamnet.weights import read_yamnet

COMPONENTS = 128
_SURVEYED_EXCERPTS = 1500


class Teacher:
    """Reduces one aspect of YAMNet's activations to its principal components on a corpus."""

    def __init__(
        self, yamnet: Path, recordings: Sequence[Recording], aspect: Aspect = texture
    ) -> None:
        self.encoder = YamnetEncoder(read_yamnet(yamnet))
        self._aspect = aspect
        pool = Pool(r for r in recordings if r.label != ROOM_RESPONSE)
        rng = np.random.default_rng(0)
        count = min(_SURVEYED_EXCERPTS, 10 * len(pool))
        excerpts = (pool.excerpt(rng, 3 * RATE_HZ) for _ in range(count))
        survey = aspect(np.concatenate([self.encoder.in_sound(sound, 3) for sound in excerpts]))
        self._mean = survey.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(survey, rowvar=False))
        # Half whitened: the first components would otherwise be nearly all of the loss.
        spread = variances[-COMPONENTS:].clip(min=1e-9) ** 0.25
        projection = axes[:, -COMPONENTS:] / spread / np.sqrt(np.mean(spread**2))
        self._projection: Floats = projection.astype(np.float32)

    def targets(self, samples: Floats, parts: int) -> Floats:
        """Return (parts, COMPONENTS): the targets for equal parts of a sound at unit RMS."""
        return self.project(self.encoder.in_sound(samples, parts))

    def project(self, activations: Floats) -> Floats:
        """Return (parts, COMPONENTS) from what the encoder gave for each part."""
        return np.asarray((self._aspect(activations) - self._mean) @ self._projection)
