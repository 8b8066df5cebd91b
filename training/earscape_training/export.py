"""A Keras model to a SavedModel, and to ONNX that is checked against it."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

from earscape.arrays import Floats
from earscape.models.model import open_session
from earscape_training.fitting import console

Serving = Callable[..., dict[str, tf.Tensor]]

_TOLERANCE = 1e-3


class ExportError(RuntimeError):
    """The exported model does not do what the trained one does."""


def export(
    model: keras.Model,
    serving: Serving,
    signature: Sequence[tf.TensorSpec],
    examples: Iterable[dict[str, Floats]],
    folder: Path,
) -> bytes:
    """Write `serving`, which calls `model`, as a SavedModel in `folder`; return it as ONNX."""
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", serving, list(signature))
    archive.write_out(str(folder / "saved_model"), verbose=False)
    console.print(f"Wrote {folder / 'saved_model'}.")

    graph, _ = tf2onnx.convert.from_function(
        tf.function(serving, input_signature=signature), signature, opset=17
    )
    graph.graph.doc_string = ""
    weights: bytes = graph.SerializeToString()
    # tf2onnx only logs an operation that it cannot convert, so the proof is to run both.
    session = open_session(weights)
    for inputs in examples:
        expected = serving(**{name: tf.constant(value) for name, value in inputs.items()})
        for name, actual in zip(expected, session.run(list(expected), inputs), strict=True):
            if not np.allclose(actual, expected[name], rtol=_TOLERANCE, atol=_TOLERANCE):
                raise ExportError(f"The ONNX model's {name} differ from the Keras model's.")
    return weights
