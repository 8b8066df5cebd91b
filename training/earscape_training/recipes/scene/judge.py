"""A linear classifier of YAMNet's textures.

It gives the scene network soft labels, and labels for blends of sounds that have none.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from earscape.audio.arrays import Floats
from earscape_training.data.scenes import ENVIRONMENTS, SCENES
from earscape_training.yamnet.encoder import texture

_SHRINKAGE = 0.4
_TEMPERATURE = 17  # it takes excerpts of one recording for independent, and so is far too sure
# From a belief in each of the environments to one in the scenes.
_ALONE = np.array([[scene.name == name for scene in SCENES] for name in ENVIRONMENTS], np.float32)
_WITH_TALKER = np.array(
    [[s.speech and s.environment == name for s in SCENES] for name in ENVIRONMENTS], np.float32
)


@dataclass(frozen=True)
class LinearProbe:
    """Takes a `texture` to a logit for each of the `ENVIRONMENTS`."""

    kernel: Floats
    bias: Floats

    @classmethod
    def fit(cls, heard: Floats, labels: ArrayLike) -> "LinearProbe":
        """Learn from what is heard in each example, and the index of its environment."""
        values = texture(heard)
        spread = values.std(axis=0)
        scale = spread + 0.3 * spread.mean()  # a channel that hardly moves is not blown up
        analysis = LinearDiscriminantAnalysis("lsqr", _SHRINKAGE).fit(values / scale, labels)
        kernel, bias = (analysis.coef_ / scale).T, analysis.intercept_ - analysis.intercept_.mean()
        return cls((kernel / _TEMPERATURE).astype("f4"), (bias / _TEMPERATURE).astype("f4"))

    def belief(self, heard: Floats) -> Floats:
        """Return a probability for each of the `SCENES`, for a sound with no talker added."""
        logits = texture(heard) @ self.kernel + self.bias
        return np.asarray(softmax(logits) @ _ALONE, np.float32)


def with_talker(belief: Floats, weights: Floats | float) -> Floats:
    """Return a belief once a talker is mixed in, with a weight for each environment."""
    return np.asarray((belief @ _ALONE.T * weights) @ _WITH_TALKER, np.float32)
