"""TensorFlow to ONNX."""

from collections.abc import Iterable, Sequence

import tensorflow as tf
import tf2onnx

from earscape.models.model import open_session
from earscape_training.export.serving import Tensors, check_same
from earscape_training.yamnet.graph import OPSET


def to_onnx(
    function: tf.types.experimental.PolymorphicFunction,
    signature: Sequence[tf.TensorSpec],
    cases: Iterable[tuple[Tensors, Tensors]],
) -> bytes:
    """Convert a TensorFlow function to an ONNX file.

    Args:
        function: Maps its inputs to a dictionary of outputs.
        signature: The inputs' names and shapes.
        cases: Inputs, each with the outputs that the file must give for them.

    Raises:
        ExportError: The file gives other outputs.
    """
    graph, _ = tf2onnx.convert.from_function(function, signature, opset=OPSET)
    graph.graph.doc_string = ""
    weights: bytes = graph.SerializeToString()
    # tf2onnx only logs an operation that it cannot convert, so the proof is to run both.
    session = open_session(weights)
    for inputs, expected in cases:
        actual = dict(zip(expected, session.run(list(expected), inputs), strict=True))
        check_same("ONNX model", actual, expected)
    return weights
