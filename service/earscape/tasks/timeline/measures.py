"""What a fitting needs to know besides the scene: level, speech and speech-to-noise ratio."""

import math
from typing import NamedTuple

import numpy as np

from earscape.audio.arrays import Floats
from earscape.models.scored import Scored

# So that a stretch without any speech still has a mean.
_LEAST_SPEECH_WEIGHT = 1e-3


class Measures(NamedTuple):
    """A value of each kind for each window."""

    level_dba: list[float]
    speech_probability: list[float]
    snr_db: list[float | None]


def measure(scored: Scored, speech: Floats) -> Measures:
    """Return the measures of some windows. `speech` is 1 for each label in which people talk."""
    powers = frame_powers(scored)
    means = [total / powers.shape[1] for total in powers.sum(axis=1).tolist()]
    if math.isnan(means[-1]):  # only a last window is padded
        means[-1] = float(np.nanmean(powers[-1]))
    silent = scored.silent.tolist()
    probabilities = zip((scored.scores @ speech).tolist(), silent, strict=True)
    estimates = [None] * len(scored) if scored.snr_db is None else scored.snr_db.tolist()
    ratios = zip(estimates, silent, strict=True)
    return Measures(
        list(map(decibels, means)),
        [0.0 if dead else round(min(1.0, p), 4) for p, dead in probabilities],
        [None if ratio is None or dead else round(ratio, 1) for ratio, dead in ratios],
    )


def hop_powers(scored: Scored, hop_frames: int) -> list[float]:
    """Return the mean power from each window's start to the next one's."""
    return [total / hop_frames for total in frame_powers(scored)[:, :hop_frames].sum(1).tolist()]


def frame_powers(scored: Scored) -> Floats:
    """Return the (windows, frames) of A-weighted power, which a scene's pipeline always gives."""
    if scored.powers is None:
        raise TypeError("These windows were scored without their levels.")
    return scored.powers


def decibels(power: float) -> float:
    """Return a power as a level, to a tenth of a decibel."""
    return round(10 * math.log10(power), 1)


class MeanSnr:
    """The mean speech-to-noise ratio of some windows, each as far as it has speech."""

    def __init__(self) -> None:
        self._total = 0.0
        self._weight = 0.0

    def add(self, snr_db: float | None, speech_probability: float) -> None:
        """Count one window in."""
        if snr_db is not None:
            weight = max(speech_probability, _LEAST_SPEECH_WEIGHT)
            self._total += weight * snr_db
            self._weight += weight

    @property
    def db(self) -> float | None:
        """The mean, if any window had a ratio."""
        return round(self._total / self._weight, 1) if self._weight else None
