"""How loud audio is, and where there is none."""

import math

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats

FLOOR_DBFS = -120.0
# -87 dBFS: above a dead 16-bit input with its dither, and below any live microphone.
SILENT_POWER = 2e-9


class LevelMeter:
    """The RMS of a stream about its mean."""

    def __init__(self) -> None:
        self._count = 0
        self._sum = 0.0
        self._squares = 0.0

    def push(self, cells: Floats) -> NDArray[np.bool_]:
        """Count in (cells, samples). Return which are digital silence, at whatever offset."""
        if not cells.size:
            return np.empty(0, np.bool_)
        # An offset is taken out first, or single precision would lose a quiet sound in it.
        size = cells.shape[1]
        means = np.einsum("cs->c", cells) / size  # thrice as quick as sum
        movement = cells - means[:, None]
        energies = np.vecdot(movement, movement)
        offsets = means.astype(float)
        self._count += cells.size
        self._sum += size * float(offsets.sum())
        self._squares += float(energies.sum() + size * (offsets @ offsets))
        return np.asarray(energies < SILENT_POWER * size)

    @property
    def dbfs(self) -> float:
        """The level in decibels below a full-scale square wave."""
        power = self._squares / self._count - (self._sum / self._count) ** 2
        return 10 * math.log10(max(power, 10 ** (FLOOR_DBFS / 10)))
