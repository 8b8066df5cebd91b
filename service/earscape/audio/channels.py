"""Many channels to one."""

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.level import SILENT_POWER
from earscape.errors import InvalidOptionError

_CELL_S = 0.1
_MEMORY = 0.9  # of the energy so far, at each cell: about a second
_SWITCH_RATIO = 4.0  # 6 dB, so that two like microphones do not take turns


def check_channel(channel: int | None, channels: int) -> None:
    """Refuse the choice of a channel that is not there."""
    if channel is not None and channel >= channels:
        raise InvalidOptionError(
            f"There is no channel {channel}: the audio has {channels}, counted from 0."
        )


class StrongestChannel:
    """Follows the channel with the most sound; an average would cancel opposed channels.

    It chooses once a cell, on a grid fixed by the sample count, so chunk sizes do not matter.
    """

    def __init__(self, rate_hz: int, channels: int) -> None:
        self._cell_samples = round(rate_hz * _CELL_S)
        self._pending = np.empty((channels, 0), np.float32)
        self._energies = [0.0] * channels
        self._current = 0
        self._audible_cells = [0] * channels

    @property
    def most_followed(self) -> int:
        """The channel that was followed for most of the audible time."""
        return self._audible_cells.index(max(self._audible_cells))

    def push(self, samples: Floats, *, last: bool = False) -> Floats:
        """Take (samples, channels) and return one channel for each cell that is complete."""
        channels, held = self._pending.shape
        planar = np.empty((channels, held + len(samples)), np.float32)
        planar[:, :held] = self._pending
        planar[:, held:] = samples.T
        whole = planar.shape[1] - planar.shape[1] % self._cell_samples
        mono = self._choose(planar[:, :whole].reshape(channels, -1, self._cell_samples))
        self._pending = planar[:, whole:]
        if last and self._pending.size:
            return np.concatenate([mono, self._choose(self._pending[:, None])])
        return mono

    def _choose(self, cells: Floats) -> Floats:
        """Take (channels, cells, samples) and return the samples of the chosen channels."""
        silent_energy = SILENT_POWER * cells.shape[2]
        chosen = []
        for cell in _energies(cells).T.tolist():
            self._energies = [_MEMORY * a + b for a, b in zip(self._energies, cell, strict=True)]
            most = max(self._energies)
            # A switch between two dead inputs would make a step of their offsets.
            if most > _SWITCH_RATIO * self._energies[self._current] and max(cell) > silent_energy:
                self._current = self._energies.index(most)
            chosen.append(self._current)
            self._audible_cells[self._current] += cell[self._current] > silent_energy
        if len(set(chosen)) == 1:  # the usual case needs no copy
            return np.ravel(cells[self._current])
        return cells[chosen, range(len(chosen))].ravel()


def _energies(cells: Floats) -> Floats:
    """Return each cell's energy about its mean, because a dead input often rests at an offset."""
    means = np.einsum("kcs->kc", cells) / cells.shape[2]
    of_offsets = means**2 * cells.shape[2]
    energies: Floats = np.vecdot(cells, cells) - of_offsets
    if (of_offsets > 100 * energies).any():  # the subtraction has left mostly rounding errors
        movement = cells - means[:, :, None]
        energies = np.vecdot(movement, movement)
    return energies
