"""A spectrogram of any length of audio, in a bounded number of columns."""

import numpy as np

from earscape.audio.arrays import Floats
from earscape.features.logmel import LogMelSettings

OVERVIEW_FEATURES = LogMelSettings(
    frame_samples=512, hop_samples=320, bands=96, low_hz=50, high_hz=7800
)

_MOST_COLUMNS = 2000
_LEAST_RANGE = 3  # 26 dB, so that a steady sound is not drawn as a storm


class Overview:
    """Averages frames into columns, and doubles their width whenever there are too many."""

    def __init__(self) -> None:
        self._frames_a_column = 1
        self._columns = self._waiting = np.empty((0, OVERVIEW_FEATURES.bands), np.float32)

    @property
    def column_s(self) -> float:
        """The time that each column stands for."""
        return self._frames_a_column * OVERVIEW_FEATURES.frame_hop_s

    def push(self, frames: Floats) -> None:
        """Take more frames."""
        self._waiting = np.concatenate([self._waiting, frames])
        while count := min(
            len(self._waiting) // self._frames_a_column, _MOST_COLUMNS - len(self._columns)
        ):
            whole, self._waiting = np.split(self._waiting, [count * self._frames_a_column])
            self._columns = np.concatenate([self._columns, _means(whole, self._frames_a_column)])
            if len(self._columns) == _MOST_COLUMNS:
                self._columns, self._frames_a_column = (
                    _means(self._columns, 2),
                    2 * self._frames_a_column,
                )

    def shades(self) -> bytes:
        """Return each column's bands, lowest first, from 0 for the faintest to 255."""
        faint, loud = np.quantile(self._columns, (0.03, 0.998))
        shades = (self._columns - faint) / max(loud - faint, _LEAST_RANGE)
        return bytes((255 * shades.clip(0, 1)).astype(np.uint8).tobytes())


def _means(rows: Floats, size: int) -> Floats:
    return np.asarray(rows.reshape(-1, size, OVERVIEW_FEATURES.bands).mean(axis=1))
