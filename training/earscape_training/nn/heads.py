"""What every network ends in, and so what fitting, fine-tuning and export can count on.

A trunk maps `frames`, and perhaps `history`, to a `summary` of each window and a `context` to
read the teacher's lessons from, and perhaps to `next_history`.
"""

from pathlib import Path

import keras
from keras import layers, ops

import earscape_training.nn.trunk  # noqa: F401 (it registers the layers that stored networks name)

_OF_A_TRUNK = ("summary", "context", "next_history")


def with_heads(
    trunk: keras.Model, classes: int, *, unknown: bool = False, sigmoid: bool = False
) -> keras.Model:
    """Return a network that also gives `logits`, `scores` and, if asked, `unknown`."""
    outputs = {name: trunk.output[name] for name in _OF_A_TRUNK if name in trunk.output}
    dense = layers.Dense(classes, kernel_initializer="zeros", name="logits")
    outputs["logits"] = dense(outputs["summary"])
    if sigmoid:  # shares of their sum, since a categorical loss leaves the sigmoids' scale adrift
        each = ops.sigmoid(outputs["logits"])
        outputs["scores"] = each / ops.sum(each, axis=-1, keepdims=True)
    else:
        outputs["scores"] = layers.Activation("softmax", name="scores")(outputs["logits"])
    if unknown:
        outputs["unknown"] = layers.Dense(1, "sigmoid", name="unknown")(outputs["summary"])
    return keras.Model(trunk.input, outputs)


def load_network(path: Path) -> keras.Model:
    """Open a model folder's Keras file. Keras refuses one that carries code."""
    return keras.saving.load_model(path, compile=False)
