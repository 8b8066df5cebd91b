"""How loud audio is, and where there is none."""

import math

import numpy as np
from numpy.typing import NDArray

from earscape.arrays import Floats

FLOOR_DBFS = -120.0
# -87 dBFS: above a dead 16-bit input with its dither, and below any live microphone.
_SILENT_POWER = 2e-9


class LevelMeter:
    """The RMS of a stream about its mean."""

    def __init__(self) -> None:
        self._count, self._sum, self._squares = 0, 0.0, 0.0

    def push(self, samples: Floats) -> None:
        """Count more samples in."""
        if count := len(samples):
            # An offset is taken out first, or single precision would lose a quiet sound in it.
            mean = float(samples.sum()) / count
            movement = samples - mean
            self._count, self._sum = self._count + count, self._sum + count * mean
            self._squares += float(movement @ movement) + count * mean**2

    @property
    def dbfs(self) -> float:
        """The level in decibels below a full-scale square wave."""
        power = self._squares / self._count - (self._sum / self._count) ** 2
        return 10 * math.log10(max(power, 10 ** (FLOOR_DBFS / 10)))


def silent_cells(samples: Floats, cell_samples: int) -> NDArray[np.bool_]:
    """Return whether each cell is digital silence, which may rest at any offset."""
    cells = samples.reshape(-1, cell_samples)
    movement = cells - np.einsum("cs->c", cells)[:, None] / cell_samples  # thrice as quick as sum
    return np.asarray(np.vecdot(movement, movement) < _SILENT_POWER * cell_samples)
