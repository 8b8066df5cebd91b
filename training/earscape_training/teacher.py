"""YAMNet as a teacher: what it hears in each example becomes a second thing to predict."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from earscape.arrays import Floats
from earscape.features.logmel import log_mel
from earscape.importing import yamnet_graph
from earscape.importing.yamnet import FEATURES, WINDOW_FRAMES, Yamnet, read_yamnet
from earscape.models.model import open_session
from earscape_training.corpus import Pool, Recording
from earscape_training.sound.effects import RATE_HZ, gain

COMPONENTS = 128
SPREAD_FLOOR = 1e-4
_SURVEYED_EXCERPTS = 1500
_LEVEL_DBFS = -28


class Ear:
    """Hears each window as YAMNet does: by its texture, or else by its embedding."""

    def __init__(self, yamnet: Yamnet, *, textures: bool = True) -> None:
        self.textures = textures
        build = yamnet_graph.textures if textures else yamnet_graph.embedder
        self._session = open_session(build(yamnet, overlapping=False).SerializeToString())

    def in_frames(self, frames: Floats) -> Floats:
        """Return a row for each window, of windows that are laid end to end."""
        return np.asarray(self._session.run(None, {"frames": frames})[0])

    def in_sound(self, samples: Floats, parts: int) -> Floats:
        """Return a row from amid each equal part of a sound at unit RMS."""
        frames = log_mel(samples * np.float32(gain(_LEVEL_DBFS)), FEATURES)
        middles = (np.arange(parts) + 0.5) * len(frames) / parts
        starts = (middles - WINDOW_FRAMES / 2).astype(int).clip(0, len(frames) - WINDOW_FRAMES)
        return self.in_frames(frames[(starts[:, None] + np.arange(WINDOW_FRAMES)).ravel()])


class Teacher:
    """Boils what YAMNet hears down to its main components."""

    def __init__(
        self, yamnet: Path, recordings: Sequence[Recording], *, textures: bool = True
    ) -> None:
        self.ear = ear = Ear(read_yamnet(yamnet), textures=textures)
        self._evened: Callable[[Floats], Floats] = mean_and_spread if textures else np.sqrt
        pool, rng = Pool(r for r in recordings if r.label != "rir"), np.random.default_rng(0)
        count = min(_SURVEYED_EXCERPTS, 10 * len(pool))
        heard = [ear.in_sound(pool.excerpt(rng, 3 * RATE_HZ), 3) for _ in range(count)]
        survey = self._evened(np.concatenate(heard))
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
        return np.asarray((self._evened(heard) - self._mean) @ self._projection)


def mean_and_spread(textures: Floats) -> Floats:
    """Turn the mean squares in the second half of each row into standard deviations."""
    mean, square = np.split(textures, 2, axis=-1)
    return np.concatenate([mean, np.sqrt((square - mean**2).clip(min=0) + SPREAD_FLOOR)], axis=-1)
