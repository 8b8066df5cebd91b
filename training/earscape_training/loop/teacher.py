"""YAMNet as a teacher: what it hears in each example becomes a second thing to predict."""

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
    """Boils one aspect of what YAMNet hears down to its main components."""

    def __init__(
        self, yamnet: Path, recordings: Sequence[Recording], aspect: Aspect = texture
    ) -> None:
        self.ear = ear = YamnetEncoder(read_yamnet(yamnet))
        self._aspect = aspect
        pool = Pool(r for r in recordings if r.label != ROOM_RESPONSE)
        rng, count = np.random.default_rng(0), min(_SURVEYED_EXCERPTS, 10 * len(pool))
        heard = [ear.in_sound(pool.excerpt(rng, 3 * RATE_HZ), 3) for _ in range(count)]
        survey = aspect(np.concatenate(heard))
        self._mean = survey.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(survey, rowvar=False))
        # Half whitened: the first components would otherwise be nearly all of the loss.
        spread = variances[-COMPONENTS:].clip(min=1e-9) ** 0.25
        projection = axes[:, -COMPONENTS:] / spread / np.sqrt(np.mean(spread**2))
        self._projection: Floats = projection.astype(np.float32)

    def lessons(self, samples: Floats, parts: int) -> Floats:
        """Return (parts, COMPONENTS) for a sound at unit RMS."""
        return self.lessons_in(self.ear.in_sound(samples, parts))

    def lessons_in(self, heard: Floats) -> Floats:
        """Return (parts, COMPONENTS) for what its ear has heard."""
        return np.asarray((self._aspect(heard) - self._mean) @ self._projection)
