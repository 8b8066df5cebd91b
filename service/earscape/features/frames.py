"""What features travel in, whether they come from audio or from a file of features."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats

_T = TypeVar("_T", bound=np.generic)


@dataclass(frozen=True)
class Frames:
    """Consecutive frames of audio."""

    values: Floats  # (frames, features)
    silent: NDArray[np.bool_]  # (frames,): digital silence


@dataclass(frozen=True)
class TimedFrames:
    """Frames in order of time, perhaps with gaps between them."""

    values: Floats  # (frames, features)
    times_s: NDArray[np.float64]  # (frames,)
    foreground: Floats | None = None  # (frames,): 1 while the wearer speaks

    def __len__(self) -> int:
        return len(self.times_s)

    def __getitem__(self, index: slice) -> "TimedFrames":
        foreground = None if self.foreground is None else self.foreground[index]
        return TimedFrames(self.values[index], self.times_s[index], foreground)

    def then(self, later: "TimedFrames") -> "TimedFrames":
        """Return these frames followed by later ones from the same source."""
        masks = [mask for mask in (self.foreground, later.foreground) if mask is not None]
        return TimedFrames(
            np.concatenate([self.values, later.values]),
            np.concatenate([self.times_s, later.times_s]),
            np.concatenate(masks) if masks else None,
        )


def regular_times(first: int, count: int, frame_hop_s: float) -> NDArray[np.float64]:
    """Return the times of frames that have no gaps between them."""
    return np.arange(first, first + count, dtype=np.float64) * frame_hop_s


def mirrored(frames: NDArray[_T], length: int) -> NDArray[_T]:
    """Fill frames out to a length. Zeros would sound like the scene coming to an end."""
    turns = -(-length // len(frames))
    return np.concatenate([frames[:: (-1) ** turn] for turn in range(turns)])[:length]
