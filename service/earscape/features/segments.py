"""Frames to segments of one length, for badges that record in bursts."""

from collections.abc import Iterable, Iterator

import numpy as np

from earscape.audio.limits import MIN_DURATION_S
from earscape.features.frames import TimedFrames

# Frames span a little less than the audio that they came from.
_MIN_BURST_S = MIN_DURATION_S * 0.7


class Segmenter:
    """Bridges short gaps, and starts afresh after long ones.

    What is left of a burst is a segment if it is a quarter of one, or if it is the whole burst.
    """

    def __init__(self, size: int, frame_hop_s: float, max_gap_s: float) -> None:
        self._size = size
        self._max_step_s = max_gap_s + 1.5 * frame_hop_s
        self._min_burst = _MIN_BURST_S / frame_hop_s
        self._held: TimedFrames | None = None
        self._last_s = -np.inf
        self._burst_has_segment = False

    def cut(self, stream: Iterable[TimedFrames]) -> Iterator[TimedFrames]:
        """Yield the segments of a stream that ends."""
        for frames in stream:
            yield from self.push(frames)
        yield from self.finish()

    def push(self, frames: TimedFrames) -> Iterator[TimedFrames]:
        """Yield the segments that these frames complete."""
        if not len(frames):
            return
        gaps = np.flatnonzero(np.diff(frames.times_s, prepend=self._last_s) > self._max_step_s)
        self._last_s = frames.times_s[-1]
        start = 0
        for gap in gaps.tolist():
            yield from self._extend(frames[start:gap])
            yield from self.finish()
            start = gap
        yield from self._extend(frames[start:])

    def finish(self) -> Iterator[TimedFrames]:
        """End the burst, and yield its last, short segment if it has one."""
        needed = self._size / 4 if self._burst_has_segment else self._min_burst
        held, self._held, self._burst_has_segment = self._held, None, False
        if held is not None and len(held) >= needed:
            yield held

    def _extend(self, frames: TimedFrames) -> Iterator[TimedFrames]:
        self._held = frames if self._held is None else self._held.then(frames)
        while len(self._held) >= self._size:
            segment, self._held = self._held[: self._size], self._held[self._size :]
            self._burst_has_segment = True
            yield segment
