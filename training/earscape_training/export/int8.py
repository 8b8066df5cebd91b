"""ONNX with 8-bit convolutions and dense layers."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx
from onnxruntime import quantization

from earscape_training.adapt.graph import PREFIX
from earscape_training.export.serving import Tensors


def quantise(weights: bytes, inputs: Iterable[Tensors]) -> bytes:
    """Fix each layer's range on some inputs. Ranges found at run time would vary with the cuts."""
    remaining = iter(inputs)

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> Tensors | None:
            return next(remaining, None)

    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "fp32.onnx")
        target = Path(scratch, "int8.onnx")
        source.write_bytes(weights)
        quantization.quant_pre_process(source, source, skip_symbolic_shape=True)
        names = [node.name for node in onnx.load(source).graph.node]
        quantization.quantize_static(
            source,
            target,
            Reader(),
            op_types_to_quantize=["Conv", "MatMul", "Gemm", "Relu", "Clip"],
            nodes_to_exclude=[name for name in names if name.startswith(PREFIX)],  # a correction's
            per_channel=True,
            reduce_range=True,  # without VNNI, x86 can overflow on 8-bit weights
            activation_type=quantization.QuantType.QUInt8,
        )
        return target.read_bytes()
