"""A TensorFlow function to a LiteRT file, with named tensors and what MediaPipe reads."""

from collections.abc import Callable, Sequence

import flatbuffers
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from earscape_training.export.serving import Tensors


def to_litert(
    function: Callable[..., dict[str, tf.Tensor]],
    signature: Sequence[tf.TensorSpec],
    outputs: Sequence[str],
    metadata: bytes | None = None,
) -> bytes:
    """Convert a function, with fp16 weights and builtin operations only.

    Args:
        function: Maps its inputs to a dictionary of outputs.
        signature: The inputs' names and shapes.
        outputs: The outputs to keep, in the order that the file gives them.
        metadata: A `ModelMetadata` flatbuffer to embed.
    """

    def in_order(*inputs: tf.Tensor) -> list[tf.Tensor]:
        results = function(*inputs)
        return [results[name] for name in outputs]

    concrete = tf.function(in_order, autograph=False).get_concrete_function(*signature)
    # Left as variables, Keras's weights would be read at run time and never become fp16.
    frozen = convert_variables_to_constants_v2(concrete)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen])
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.target_spec.supported_types = [tf.float16]
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
    model = schema.ModelT.InitFromPackedBuf(converter.convert())
    _name_tensors(model, [spec.name for spec in signature], outputs)
    if metadata:
        model.metadata.append(schema.MetadataT(name="TFLITE_METADATA", buffer=len(model.buffers)))
        model.buffers.append(schema.BufferT(data=np.frombuffer(metadata, np.uint8)))
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def litert_runner(content: bytes) -> Callable[[Tensors], Tensors]:
    """Load a file, and return what runs it on one thread."""
    interpreter = Interpreter(model_content=content, num_threads=1)
    runner = interpreter.get_signature_runner()
    return lambda inputs: dict(runner(**inputs))


def _name_tensors(model: schema.ModelT, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Give the names back that freezing took, both to the tensors and as a signature."""
    graph = model.subgraphs[0]

    def named(names: Sequence[str], indices: Sequence[int]) -> list[schema.TensorMapT]:
        for name, index in zip(names, indices, strict=True):
            graph.tensors[index].name = name
        return [schema.TensorMapT(*pair) for pair in zip(names, map(int, indices), strict=True)]

    signature = schema.SignatureDefT(signatureKey="serving_default")
    signature.inputs = named(inputs, graph.inputs)
    signature.outputs = named(outputs, graph.outputs)
    model.signatureDefs = [signature]
