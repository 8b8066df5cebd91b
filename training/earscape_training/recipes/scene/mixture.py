"""A scene before a device has recorded it: its sounds, and what there is to learn from it."""

from dataclasses import dataclass

import numpy as np

from earscape.audio.arrays import Floats

SOUND_SAMPLES = 64_800  # a little more than a crop, and a quick length for the FFT
DISTILLED_PARTS = 4

_SOFT_SHARE = 0.35  # of the target of a labelled example
_UNLABELLED_WEIGHT = 0.7  # of an example that has only soft labels


@dataclass(frozen=True)
class Sound:
    """A backdrop or a voice, at unit RMS."""

    samples: Floats
    band_powers: Floats
    distillation_targets: Floats | None = None
    environments: Floats | None = None  # the linear probe's probabilities


@dataclass(frozen=True)
class Speech:
    """A voice, and how far above the backdrop the device hears it."""

    voice: Sound
    ratio_db: float
    a_weighted: bool = False  # people raise their voices to the noise that they can hear


@dataclass(frozen=True)
class Mixture:
    """A backdrop, any speech over it, and the targets."""

    backdrop: Sound
    level_dbfs: float
    label: int | None = None
    soft_labels: Floats | None = None
    speech: Speech | None = None
    speechless: bool = False  # that surely nobody talks in it
    unknown: bool = False

    def target(self, labels: int) -> Floats:
        """Return a share for each label. Their sum is how much the example counts."""
        one_hot: Floats = (np.arange(labels) == self.label).astype(np.float32)
        if self.soft_labels is None:
            return one_hot
        if self.label is None:
            return self.soft_labels * np.float32(_UNLABELLED_WEIGHT)
        return one_hot + (self.soft_labels - one_hot) * np.float32(_SOFT_SHARE)
