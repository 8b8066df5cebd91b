"""A stream of frames to a stream of scored windows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats, windows_of
from earscape.features.frames import Frames, mirrored
from earscape.models.model import Model

# A run of the model has a fixed cost, which a file can spread over many windows.
_FILE_BATCH_WINDOWS = 24


@dataclass(frozen=True)
class Scored:
    """Consecutive windows."""

    scores: Floats  # (windows, labels)
    unknown: Floats  # (windows,): 0 from a model that cannot tell
    silent: NDArray[np.bool_]  # (windows,)
    starts_s: list[float]
    ends_s: list[float]

    def times(self) -> Iterator[tuple[float, float, bool]]:
        """Yield each window's start, its end, and whether it is digital silence."""
        return zip(self.starts_s, self.ends_s, self.silent.tolist(), strict=True)


class WindowScorer:
    """Holds frames until they fill windows, and carries the model's history between runs."""

    def __init__(self, model: Model, offset_s: float = 0) -> None:
        self._model = model
        self._size, self._hop = model.manifest.window_frames, model.manifest.hop_frames
        self._window_s, self._hop_s = model.manifest.window_s, model.manifest.hop_s
        self._frames = np.empty((0, model.manifest.features.width), np.float32)
        self._silent = np.empty(0, np.bool_)
        self._history: Floats | None = None
        self._offset_s = offset_s
        self._done = 0

    @property
    def ready(self) -> int:
        """How many whole windows are waiting."""
        return max(0, (len(self._frames) - self._size) // self._hop + 1)

    def score(self, stream: Iterable[Frames], duration_s: Callable[[], float]) -> Iterator[Scored]:
        """Yield the windows of a stream that ends, and whose length is known by then."""
        for frames in stream:
            self.add(frames)
            if self.ready >= _FILE_BATCH_WINDOWS:
                yield self.take()
        yield self.finish(duration_s())

    def add(self, frames: Frames) -> None:
        """Append frames."""
        if len(frames.values):
            self._frames = np.concatenate([self._frames, frames.values])
            self._silent = np.concatenate([self._silent, frames.silent])

    def take(self) -> Scored:
        """Score the whole windows."""
        count = self.ready
        if not count:
            labels = len(self._model.manifest.labels)
            nothing = np.empty((0, labels), np.float32)
            return Scored(nothing, nothing[:, 0], np.empty(0, np.bool_), [], [])
        end = self._covered_by(count)
        scores, unknown, self._history = self._model.run(self._frames[:end], self._history)
        unknown = np.zeros(count, np.float32) if unknown is None else unknown
        silent = windows_of(self._silent[:end], self._size, self._hop).all(axis=1)
        used = count * self._hop
        self._frames, self._silent = self._frames[used:], self._silent[used:]
        first, self._done = self._done, self._done + count
        starts_s = [round(self._offset_s + n * self._hop_s, 3) for n in range(first, self._done)]
        ends_s = [round(start_s + self._window_s, 3) for start_s in starts_s]
        return Scored(scores, unknown, np.asarray(silent), starts_s, ends_s)

    def finish(self, duration_s: float) -> Scored:
        """Score what is left, with one padded window if there is enough to be worth it."""
        count = self.ready
        uncovered = len(self._frames) - self._covered_by(count)
        if uncovered >= self._hop / 4 or not (count or self._done):
            length = self._covered_by(count + 1)
            self._frames, self._silent = (
                mirrored(self._frames, length),
                mirrored(self._silent, length),
            )
        scored = self.take()
        scored.ends_s[-1:] = [
            min(s, round(self._offset_s + duration_s, 3)) for s in scored.ends_s[-1:]
        ]
        return scored

    def _covered_by(self, windows: int) -> int:
        return (windows - 1) * self._hop + self._size
