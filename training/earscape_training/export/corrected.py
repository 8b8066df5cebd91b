"""An adapted model's correction in TensorFlow, for the forms that are exported from Keras."""

import tensorflow as tf

from earscape_training.adapt import correction as constants
from earscape_training.adapt.correction import Correction


def corrected(outputs: dict[str, tf.Tensor], correction: Correction) -> dict[str, tf.Tensor]:
    """Return a network's outputs, a row for each window, with `scores` and `unknown` corrected."""
    kernel = correction.kernel
    projected = (outputs["embedding"] - kernel.mean) @ kernel.projection
    directions = projected / (tf.norm(projected, axis=1, keepdims=True) + constants.LENGTH_FLOOR)
    similarities = tf.exp((directions @ correction.centres.T - 1) / kernel.width)
    moves = similarities @ correction.weights  # (windows, labels + 1)

    new_labels = correction.labels - outputs["scores"].shape[-1]
    logits = tf.pad(
        tf.math.log(outputs["scores"] + constants.SCORE_FLOOR),
        [[0, 0], [0, new_labels]],
        constant_values=constants.NEW_LABEL_LOGIT,
    )
    unknown = outputs.get("unknown", 0.0)
    odds = (unknown + constants.UNKNOWN_FLOOR) / (1 + constants.UNKNOWN_FLOOR - unknown)
    return outputs | {
        "scores": tf.nn.softmax(logits + moves[:, :-1]),
        "unknown": tf.sigmoid(tf.math.log(odds) + moves[:, -1]),
    }
