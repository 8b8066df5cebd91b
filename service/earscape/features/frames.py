"""Frames of features, whether they come from audio or from a file of features."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats

_T = TypeVar("_T", bound=np.generic)


@dataclass(frozen=True, slots=True)
class Frames:
    """Frames in order of time. Those from a file of features may have gaps between them."""

    values: Floats  # (frames, features)
    times_s: NDArray[np.float64]  # (frames,)
    silent: NDArray[np.bool_]  # (frames,): digital silence
    foreground: Floats | None = None  # (frames,): 1 while the wearer speaks
    powers: Floats | None = None  # (frames,): A-weighted

    def __len__(self) -> int:
        return len(self.times_s)

    def __getitem__(self, index: slice) -> "Frames":
        foreground = None if self.foreground is None else self.foreground[index]
        powers = None if self.powers is None else self.powers[index]
        return Frames(
            self.values[index], self.times_s[index], self.silent[index], foreground, powers
        )

    def then(self, later: "Frames") -> "Frames":
        """Return these frames followed by later ones from the same source."""
        if not len(self):
            return later
        if not len(later):
            return self
        return Frames(
            np.concatenate([self.values, later.values]),
            np.concatenate([self.times_s, later.times_s]),
            np.concatenate([self.silent, later.silent]),
            _joined(self.foreground, later.foreground),
            _joined(self.powers, later.powers),
        )


def _joined(first: Floats | None, second: Floats | None) -> Floats | None:
    return None if first is None or second is None else np.concatenate([first, second])


NO_FRAMES = Frames(np.empty((0, 0), np.float32), np.empty(0), np.empty(0, np.bool_))


def regular_times(first: int, count: int, frame_hop_s: float) -> NDArray[np.float64]:
    """Return the times of `count` frames without gaps, from the frame numbered `first`."""
    return np.arange(first, first + count, dtype=np.float64) * frame_hop_s


def mirrored(frames: NDArray[_T], length: int) -> NDArray[_T]:
    """Pad frames to a length by reflection. Zeros would sound like the scene coming to an end."""
    turns = -(-length // len(frames))
    return np.concatenate([frames[:: (-1) ** turn] for turn in range(turns)])[:length]
