"""A stream of frames to runs of whole windows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats, windows_of
from earscape.audio.limits import MIN_DURATION_S
from earscape.features.frames import NO_FRAMES, Frames, mirrored

# Frames span a little less than the audio that they came from.
_MIN_BURST_S = MIN_DURATION_S * 0.7


@dataclass(frozen=True, slots=True)
class Windows:
    """Consecutive windows, of which only the last may be padded."""

    values: Floats  # (frames, features): all that they cover
    starts_s: list[float]
    ends_s: list[float]
    silent: NDArray[np.bool_]  # (windows,): digital silence throughout
    foreground: Floats | None  # (windows,): the share in which the wearer speaks
    padding: int  # how many of the frames were made up
    powers: Floats | None = None  # (windows, frames): A-weighted, and NaN where made up

    def __len__(self) -> int:
        return len(self.starts_s)


class Windower:
    """Holds frames until they fill windows.

    What is left when the frames end is padded to one more window, if it reaches a quarter of a hop
    past the last window or is all that there was.

    Args:
        size: The frames in a window.
        hop: The frames from one window to the next.
        frame_hop_s: The time from one frame to the next.
        batch: How many windows to wait for. A run of a model has a fixed cost to spread.
        max_gap_s: For badges that record in bursts: a longer gap in the frames' times ends a
            burst, and windows start afresh after it. None is for audio, which has no gaps.
    """

    def __init__(
        self,
        size: int,
        hop: int,
        frame_hop_s: float,
        batch: int = 1,
        max_gap_s: float | None = None,
    ) -> None:
        self._size = size
        self._hop = hop
        self._frame_hop_s = frame_hop_s
        self._batch = batch
        self._max_gap_s = max_gap_s
        self._held = NO_FRAMES
        self._last_s = -np.inf
        self._has_window = False

    def push(self, frames: Frames) -> list[Windows]:
        """Return the runs of windows that these frames complete."""
        runs = []
        start = 0
        for gap in self._gaps_in(frames):
            self._held = self._held.then(frames[start:gap])
            runs += self.finish()
            start = gap
        self._held = self._held.then(frames[start:] if start else frames)
        if (count := self._whole_windows()) >= self._batch:
            runs.append(self._take(count))
        return runs

    def finish(self, end_s: float | None = None) -> list[Windows]:
        """Return the rest of a burst or stream.

        Args:
            end_s: Where the audio ends, which is a little after its last frame. A padded window
                reaches that far, except in bursts, which must agree with a file of their frames.
        """
        count = self._whole_windows()
        if count or self._has_window:
            pads = len(self._held) - self._covered_by(count) >= self._hop / 4
        elif self._max_gap_s is None:
            pads = len(self._held) > 0
        else:
            pads = len(self._held) >= _MIN_BURST_S / self._frame_hop_s
        runs = [self._take(count + pads)] if count or pads else []
        if pads and end_s is not None and self._max_gap_s is None:
            whole_s = runs[0].starts_s[-1] + self._size * self._frame_hop_s
            runs[0].ends_s[-1] = round(min(whole_s, end_s), 3)
        self._held = NO_FRAMES
        self._has_window = False
        return runs

    def _gaps_in(self, frames: Frames) -> list[int]:
        if self._max_gap_s is None or not len(frames):
            return []
        steps_s = np.diff(frames.times_s, prepend=self._last_s)
        self._last_s = frames.times_s[-1]
        return np.flatnonzero(steps_s > self._max_gap_s + 1.5 * self._frame_hop_s).tolist()

    def _take(self, count: int) -> Windows:
        held = self._held
        covered = self._covered_by(count)
        last = covered - self._size  # where the last window starts
        values = held.values[:covered]
        silent = held.silent[:covered]
        if padding := covered - len(values):
            values = np.concatenate([values[:last], mirrored(values[last:], self._size)])
            silent = np.concatenate([silent, np.ones(padding, np.bool_)])
        starts_s = held.times_s[: last + 1 : self._hop].tolist()
        last_frames_s = held.times_s[self._size - 1 : covered : self._hop].tolist()
        if padding:
            last_frames_s.append(float(held.times_s[-1]))
        foreground = None
        if (mask := held.foreground) is not None:
            shares = [mask[at : at + self._size].mean() for at in range(0, last + 1, self._hop)]
            foreground = np.array(shares, np.float32)
        if (powers := held.powers) is not None:
            if padding:
                powers = np.concatenate([powers, np.full(padding, np.nan, np.float32)])
            powers = windows_of(powers[:covered], self._size, self._hop)
        self._held = held[count * self._hop :]
        self._has_window = True
        return Windows(
            values,
            starts_s=[round(time_s, 3) for time_s in starts_s],
            ends_s=[round(time_s + self._frame_hop_s, 3) for time_s in last_frames_s],
            silent=np.asarray(windows_of(silent, self._size, self._hop).all(axis=1)),
            foreground=foreground,
            padding=padding,
            powers=powers,
        )

    def _whole_windows(self) -> int:
        return max(0, (len(self._held) - self._size) // self._hop + 1)

    def _covered_by(self, windows: int) -> int:
        return (windows - 1) * self._hop + self._size
