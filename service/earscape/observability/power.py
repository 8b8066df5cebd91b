"""The power of one busy core, from readings of the whole machine."""

from collections import deque
from itertools import combinations
from statistics import median
from typing import NamedTuple

_READINGS = 60
_MIN_LOAD_DIFFERENCE = 0.5  # in cores: between closer readings, noise outweighs the load
_MAX_WATTS_PER_CORE = 60


class _Reading(NamedTuple):
    busy_cores: float
    watts: float


class PowerFit:
    """Fits `watts = idle + slope * busy cores`, so that idle draw is never part of the slope.

    The slope is the median over pairs of readings (Theil-Sen), which a faulty one cannot move.
    A machine whose load never varies gives no pair, and so no slope.
    """

    def __init__(self) -> None:
        self._readings: deque[_Reading] = deque(maxlen=_READINGS)
        self._follows_gap = False

    def add(self, joules: float, seconds: float, busy_s: float) -> float | None:
        """Add a reading.

        Args:
            joules: The energy of all of the machine's processors.
            seconds: The time that the reading covers.
            busy_s: The processor time of all cores in that time.

        Returns:
            The watts of one busy core, or None if recent readings do not tell.
        """
        # A counter that was not read gives 0 J, and the next reading may make up for it.
        usable = joules > 0 and not self._follows_gap
        self._follows_gap = joules <= 0
        if usable:
            busy_cores = round(busy_s / seconds, 2)  # the kernel counts no finer
            self._readings.append(_Reading(busy_cores, joules / seconds))
        slopes = [
            (one.watts - other.watts) / (one.busy_cores - other.busy_cores)
            for one, other in combinations(self._readings, 2)
            if abs(one.busy_cores - other.busy_cores) >= _MIN_LOAD_DIFFERENCE
        ]
        slope = median(slopes) if slopes else 0
        return slope if 0 < slope <= _MAX_WATTS_PER_CORE else None
