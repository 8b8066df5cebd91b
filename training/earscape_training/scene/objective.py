"""What the scene network is asked to learn."""

from collections.abc import Callable, Sequence

import keras
import numpy as np
from keras import KerasTensor, ops

from earscape.models.manifest import Label


def scene_loss(labels: Sequence[Label]) -> Callable[[KerasTensor, KerasTensor], KerasTensor]:
    """Return the cross-entropy of the scene, and again of its environment, speech or none."""
    environments = np.array([label.environment or label.name for label in labels])
    alike = (environments[:, None] == environments).astype(np.float32)

    def loss(indices: KerasTensor, logits: KerasTensor) -> KerasTensor:
        truth = ops.one_hot(ops.cast(indices, "int32"), len(labels))
        scene = keras.losses.categorical_crossentropy(truth, logits, True, label_smoothing=0.05)
        environment = ops.sum(ops.softmax(logits) * ops.matmul(truth, alike), axis=-1)
        return scene - 0.3 * ops.log(environment + 1e-6)

    return loss
