"""A stream of frames to a stream of scored windows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earscape.arrays import Floats
from earscape.features.frames import Frames, mirrored
from earscape.models.model import Model

# A run of the model has a fixed cost, which a file can spread over many windows.
_FILE_BATCH_WINDOWS = 24


@dataclass(frozen=True)
class Scored:
    """Consecutive windows."""

    scores: Floats  # (windows, labels)
    silent: NDArray[np.bool_]  # (windows,)


class WindowScorer:
    """Holds frames until they fill windows, and carries the model's history between runs."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._size, self._hop = model.manifest.window_frames, model.manifest.hop_frames
        self._frames = np.empty((0, model.manifest.features.width), np.float32)
        self._silent = np.empty(0, np.bool_)
        self._history: Floats | None = None
        self._started = False

    @property
    def ready(self) -> int:
        """How many whole windows are waiting."""
        return max(0, (len(self._frames) - self._size) // self._hop + 1)

    def score(self, stream: Iterable[Frames]) -> Iterator[Scored]:
        """Yield the windows of a stream that ends."""
        for frames in stream:
            self.add(frames)
            if self.ready >= _FILE_BATCH_WINDOWS:
                yield self.take()
        yield self.finish()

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
            return Scored(np.empty((0, labels), np.float32), np.empty(0, np.bool_))
        end = self._covered_by(count)
        scores, self._history = self._model.run(self._frames[:end], self._history)
        silent = sliding_window_view(self._silent[:end], self._size)[:: self._hop].all(axis=1)
        used = count * self._hop
        self._frames, self._silent, self._started = self._frames[used:], self._silent[used:], True
        return Scored(scores, np.asarray(silent))

    def finish(self) -> Scored:
        """Score what is left, with one padded window if there is enough to be worth it."""
        count = self.ready
        uncovered = len(self._frames) - self._covered_by(count)
        if uncovered >= self._hop / 4 or not (count or self._started):
            length = self._covered_by(count + 1)
            self._frames, self._silent = (
                mirrored(self._frames, length),
                mirrored(self._silent, length),
            )
        return self.take()

    def _covered_by(self, windows: int) -> int:
        return (windows - 1) * self._hop + self._size
