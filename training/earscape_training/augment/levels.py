"""The levels at which devices record quiet rooms, and everything else.

A quiet room is far below a street or a car, while devices differ by about 15 dB. So the two ranges
overlap, and level is evidence without being proof.
"""

import numpy as np
from numpy.random import Generator

LOUDEST_QUIET_DBFS = -31


def any_level_dbfs(rng: Generator) -> float:
    """Draw the level of a sound that is not a quiet room."""
    if rng.random() < 0.09:  # a device with little gain
        return rng.triangular(-68, -46, -46)
    return rng.uniform(-46, -14) + rng.normal(0, 2)


def quiet_level_dbfs(rng: Generator) -> float:
    """Draw the level of a quiet room."""
    if rng.random() < 0.15:
        return rng.uniform(-84, -62)
    return min(rng.uniform(-62, -36) + rng.normal(0, 2.5), LOUDEST_QUIET_DBFS)


def quiet_odds(level_dbfs: float) -> float:
    """Return about how much likelier a level is for a quiet room than for another sound."""
    levels_dbfs = (-60, -48, -43, -37, LOUDEST_QUIET_DBFS)
    return float(np.interp(level_dbfs, levels_dbfs, (12, 4, 1.3, 0.9, 0)))
