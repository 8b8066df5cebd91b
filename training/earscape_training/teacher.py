"""YAMNet as a teacher: what it hears in each example becomes a second thing to predict."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earscape.arrays import Floats
from earscape.features.logmel import log_mel
from earscape.importing import yamnet_graph
from earscape.importing.yamnet import FEATURES, WINDOW_FRAMES, read_yamnet
from earscape.models.model import open_session
from earscape_training.corpus import Pool, Recording
from earscape_training.sound.effects import RATE_HZ, gain

COMPONENTS = 128
_SURVEYED_EXCERPTS = 1500
_LEVEL_DBFS = -28


class Teacher:
    """The main components of YAMNet's embedding."""

    def __init__(self, yamnet: Path, recordings: Sequence[Recording]) -> None:
        graph = yamnet_graph.embedder(read_yamnet(yamnet), overlapping=False)
        self._session = open_session(graph.SerializeToString())
        pool, rng = Pool(r for r in recordings if r.label != "rir"), np.random.default_rng(0)
        count = min(_SURVEYED_EXCERPTS, 10 * len(pool))
        survey = np.concatenate(
            [self._embed(pool.excerpt(rng, 3 * RATE_HZ), 3) for _ in range(count)]
        )
        self._mean = survey.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(survey, rowvar=False))
        # Half whitened: the first components would otherwise be nearly all of the loss.
        spread = variances[-COMPONENTS:].clip(min=1e-9) ** 0.25
        projection = axes[:, -COMPONENTS:] / spread / np.sqrt(np.mean(spread**2))
        self._projection: Floats = projection.astype(np.float32)

    def lessons(self, samples: Floats, parts: int) -> Floats:
        """Return (parts, COMPONENTS): what it hears amid each equal part of a sound at unit RMS."""
        return np.asarray((self._embed(samples, parts) - self._mean) @ self._projection)

    def _embed(self, samples: Floats, parts: int) -> Floats:
        frames = log_mel(samples * np.float32(gain(_LEVEL_DBFS)), FEATURES)
        middles = (np.arange(parts) + 0.5) * len(frames) / parts
        starts = (middles - WINDOW_FRAMES / 2).astype(int).clip(0, len(frames) - WINDOW_FRAMES)
        windows = frames[(starts[:, None] + np.arange(WINDOW_FRAMES)).ravel()]
        return np.asarray(np.sqrt(self._session.run(None, {"frames": windows})[0]), np.float32)
