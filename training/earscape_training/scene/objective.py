"""What the scene network is asked to learn."""

import keras
import numpy as np
from keras import KerasTensor, ops

from earscape_training.scene.labels import ENVIRONMENTS, SCENES

_ENVIRONMENT_OF = np.array(
    [[scene.environment == name for name in ENVIRONMENTS] for scene in SCENES], np.float32
)


def scene_loss(labels: KerasTensor, logits: KerasTensor) -> KerasTensor:
    """Cross-entropy of the scene, and again of its environment, with or without speech."""
    scene = keras.losses.categorical_crossentropy(labels, logits, True, label_smoothing=0.05)
    environments = ops.matmul(ops.softmax(logits), _ENVIRONMENT_OF)
    truth = ops.matmul(labels, _ENVIRONMENT_OF)
    return scene - 0.3 * ops.sum(truth * ops.log(environments + 1e-6), axis=-1)
