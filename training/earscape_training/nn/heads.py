"""The heads that every network ends in, which fitting, fine-tuning and export rely on.

A trunk maps `frames`, and perhaps `history`, to a `summary` of each window, a `context` to predict
the teacher's targets from, and perhaps `next_history`. The service gets `summary` as `embedding`.
"""

from pathlib import Path

import keras
from keras import layers, ops

import earscape_training.nn.trunk  # noqa: F401 (it registers the layers that stored networks name)

OPTIONAL_HEADS = ("unknown", "snr_db")

_TRUNK_OUTPUTS = ("summary", "context", "next_history")
_SNR_UNIT_DB = 8  # so that the head's weights are as small as the others, and learn as fast


def with_heads(
    trunk: keras.Model,
    classes: int,
    *,
    unknown: bool = False,
    snr: bool = False,
    sigmoid: bool = False,
) -> keras.Model:
    """Return a network that gives `logits` and `scores` beside the trunk's own outputs.

    Args:
        trunk: A trunk, or a whole network whose heads are to be replaced.
        classes: The number of labels.
        unknown: Add `unknown`, the probability that a window is none of the labels.
        snr: Add `snr_db`, the speech-to-noise ratio.
        sigmoid: Score with sigmoids, as YAMNet does, and not with a softmax.
    """
    outputs = {name: trunk.output[name] for name in _TRUNK_OUTPUTS if name in trunk.output}
    summary = outputs["summary"]
    outputs["logits"] = layers.Dense(classes, kernel_initializer="zeros", name="logits")(summary)
    if sigmoid:  # shares of their sum, since a categorical loss does not fix the sigmoids' scale
        each = ops.sigmoid(outputs["logits"])
        outputs["scores"] = each / ops.sum(each, axis=-1, keepdims=True)
    else:
        outputs["scores"] = layers.Activation("softmax", name="scores")(outputs["logits"])
    if unknown:
        outputs["unknown"] = layers.Dense(1, "sigmoid", name="unknown")(summary)
    if snr:
        head = layers.Dense(1, kernel_initializer="zeros", name="snr_db")
        # Named, because an automatic name could be one that a loaded trunk already has.
        outputs["snr_db"] = layers.Rescaling(_SNR_UNIT_DB, name="snr_unit")(head(summary))
    return keras.Model(trunk.input, outputs)


def load_network(path: Path) -> keras.Model:
    """Load a model folder's Keras file. Keras refuses one that carries code."""
    return keras.saving.load_model(path, compile=False)
