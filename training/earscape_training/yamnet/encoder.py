"""What a frozen YAMNet hears in a sound, and the two aspects of that to learn from."""

from collections.abc import Callable

import numpy as np

from earscape.audio.arrays import Floats
from earscape.features.logmel import log_mel
from earscape.models.model import open_session
from earscape_training.augment.effects import gain
from earscape_training.yamnet.graph import TEXTURE_WIDTH, hearing
from earscape_training.yamnet.weights import FEATURES, WINDOW_FRAMES, Yamnet

Aspect = Callable[[Floats], Floats]
"""Takes rows of what is heard, or means of such rows, to values of an even spread."""

SPREAD_FLOOR = 1e-4
_LEVEL_DBFS = -28


class YamnetEncoder:
    """Gives a row of what is heard for each window."""

    def __init__(self, yamnet: Yamnet) -> None:
        self._session = open_session(hearing(yamnet, overlapping=False).SerializeToString())

    def in_frames(self, frames: Floats) -> Floats:
        """Hear windows that are laid end to end."""
        return np.asarray(self._session.run(None, {"frames": frames})[0])

    def in_sound(self, samples: Floats, parts: int) -> Floats:
        """Hear a window amid each equal part of a sound at unit RMS."""
        frames = log_mel(samples * np.float32(gain(_LEVEL_DBFS)), FEATURES)
        middles = (np.arange(parts) + 0.5) * len(frames) / parts
        starts = (middles - WINDOW_FRAMES / 2).astype(int).clip(0, len(frames) - WINDOW_FRAMES)
        return self.in_frames(frames[(starts[:, None] + np.arange(WINDOW_FRAMES)).ravel()])


def texture(heard: Floats) -> Floats:
    """Return the mean, and then the standard deviation, over time of two middle layers."""
    mean, square = np.split(heard[..., :TEXTURE_WIDTH], 2, axis=-1)
    return np.concatenate([mean, np.sqrt((square - mean**2).clip(min=0) + SPREAD_FLOOR)], axis=-1)


def embedding(heard: Floats) -> Floats:
    """Return the root of the last layer."""
    return heard[..., TEXTURE_WIDTH:]
