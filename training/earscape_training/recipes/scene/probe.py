"""A linear probe of YAMNet's textures, which gives soft labels, also to sounds that have none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from earscape.audio.arrays import Floats
from earscape_training.augment.levels import quiet_odds
from earscape_training.data.scenes import ENVIRONMENTS, QUIET, SCENES
from earscape_training.yamnet.encoder import texture

_SHRINKAGE = 0.4
_TEMPERATURE = 17  # it takes excerpts of one recording for independent, and so is far too sure
_IS_QUIET = np.array([name == QUIET for name in ENVIRONMENTS])
# (environments, scenes): which scene each environment is, alone and with a talker in it.
_ALONE = np.array([[scene.name == name for scene in SCENES] for name in ENVIRONMENTS], np.float32)
_WITH_TALKER = np.array(
    [[s.speech and s.environment == name for s in SCENES] for name in ENVIRONMENTS], np.float32
)


@dataclass(frozen=True)
class LinearProbe:
    """Maps YAMNet's activations to a probability for each of the `ENVIRONMENTS`."""

    kernel: Floats
    bias: Floats

    @classmethod
    def fit(cls, activations: Floats, labels: ArrayLike) -> "LinearProbe":
        """Learn from each example's activations, and the index of its environment."""
        values = texture(activations)
        spread = values.std(axis=0)
        scale = spread + 0.3 * spread.mean()  # a channel that hardly moves is not blown up
        analysis = LinearDiscriminantAnalysis("lsqr", _SHRINKAGE).fit(values / scale, labels)
        kernel = (analysis.coef_ / scale).T
        bias = analysis.intercept_ - analysis.intercept_.mean()
        return cls((kernel / _TEMPERATURE).astype("f4"), (bias / _TEMPERATURE).astype("f4"))

    def probabilities(self, activations: Floats) -> Floats:
        """Return the probability of each environment."""
        return np.asarray(softmax(texture(activations) @ self.kernel + self.bias), np.float32)


def soft_labels(environments: Floats, level_dbfs: float) -> Floats:
    """Return a share for each scene, from the probe's probabilities and the level it never saw."""
    weighed = environments * np.where(_IS_QUIET, quiet_odds(level_dbfs), 1) + 1e-6
    return np.asarray(weighed / weighed.sum() @ _ALONE, np.float32)


def soft_labels_with_talker(environments: Floats) -> Floats:
    """Return a share for each scene once a talker is mixed into the environment."""
    return np.asarray(environments @ _WITH_TALKER, np.float32)
