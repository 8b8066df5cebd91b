"""Leq and the time at each level, as a hearing aid's data log has them."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats
from earscape.models.manifest import SceneManifest
from earscape.models.scored import Scored
from earscape.tasks.summary import Levels
from earscape.tasks.timeline.measures import decibels, frame_powers

BAND_DB = 5
_LOWEST_DB = -130  # below the floor, so band 0 is free to stand for digital silence
_BANDS = 128


class _Run(NamedTuple):
    start_s: float
    powers: Floats  # (frames,)
    bands: NDArray[np.int8]  # (frames,): that of the first window to reach each frame


class LevelLog:
    """Keeps each frame's power until it is counted, so that a file's totals are its own."""

    def __init__(self, manifest: SceneManifest) -> None:
        self._frame_hop_s = manifest.features.frame_hop_s
        self._overlap = manifest.window_frames - manifest.hop_frames
        self._runs: deque[_Run] = deque()
        self._last: _Run | None = None
        self._frames = np.zeros(_BANDS)
        self._energy = np.zeros(_BANDS)

    def push(self, scored: Scored, levels_dba: list[float]) -> None:
        """Take the frames that these windows are the first to reach."""
        powers = frame_powers(scored)
        bands = ((np.array(levels_dba) - _LOWEST_DB) // BAND_DB * ~scored.silent).astype(np.int8)
        start_s = scored.starts_s[0]
        if self._last is None:
            self._keep(start_s, powers[:1, : self._overlap], bands[:1])
        self._keep(start_s + self._overlap * self._frame_hop_s, powers[:, self._overlap :], bands)

    def close(self, end_s: float) -> None:
        """Let the last window stand for the moment of audio that follows it."""
        if last := self._last:
            reached_s = last.start_s + len(last.powers) * self._frame_hop_s
            frames = max(0, round((end_s - reached_s) / self._frame_hop_s))
            power = last.powers[-max(frames, 1) :].mean()
            self._keep(reached_s, np.full((1, frames), power), last.bands[-1:])

    def count(self, until_s: float = np.inf) -> None:
        """Add the frames before a time to the totals, and forget them."""
        while self._runs:
            run = self._runs.popleft()
            due = round(min(len(run.powers), max(0, (until_s - run.start_s) / self._frame_hop_s)))
            self._frames += np.bincount(run.bands[:due], minlength=_BANDS)
            self._energy += np.bincount(run.bands[:due], run.powers[:due], _BANDS)
            if due < len(run.powers):
                start_s = run.start_s + due * self._frame_hop_s
                self._runs.appendleft(_Run(start_s, run.powers[due:], run.bands[due:]))
                return

    def take(self, until_s: float = np.inf) -> Levels:
        """Return the totals up to a time, and start new ones."""
        self.count(until_s)
        heard = self._frames[1:].sum()
        levels = Levels(
            leq_dba=decibels(self._energy[1:].sum() / heard) if heard else None,
            seconds_by_level={
                str(_LOWEST_DB + band * BAND_DB): round(frames * self._frame_hop_s, 3)
                for band, frames in enumerate(self._frames.tolist())
                if band and frames
            },
        )
        self._frames[:] = 0
        self._energy[:] = 0
        return levels

    def _keep(self, start_s: float, powers: Floats, bands: NDArray[np.int8]) -> None:
        real = ~np.isnan(powers)
        if real.any():
            self._last = _Run(start_s, powers[real], bands.repeat(real.sum(axis=1)))
            self._runs.append(self._last)
