"""The weights of a YAMNet-shaped LiteRT file, whether int8, fp16 or fp32."""

import hashlib
import io
import struct
import zipfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tflite
from tflite import ActivationFunctionType, BuiltinOperator, TensorType

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError
from earscape.features.logmel import LogMelSettings

FEATURES = LogMelSettings()
WINDOW_FRAMES = 96
HOP_FRAMES = 48
EMBEDDING_WIDTH = 1024
AUDIOSET_CLASSES = 521


class Shape(NamedTuple):
    """One of MobileNetV1's convolutions."""

    width: int
    size: int
    stride: int
    depthwise: bool


_WIDTHS = (32, 64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024)
_STRIDES = (1, 2, 1, 2, 1, 2, 1, 1, 1, 1, 1, 2, 1)
LAYOUT = [Shape(_WIDTHS[0], 3, 2, False)] + [
    shape
    for (before, width), stride in zip(pairwise(_WIDTHS), _STRIDES, strict=True)
    for shape in (Shape(before, 3, stride, True), Shape(width, 1, 1, False))
]

_OPTIONS = {
    BuiltinOperator.CONV_2D: tflite.Conv2DOptions,
    BuiltinOperator.DEPTHWISE_CONV_2D: tflite.DepthwiseConv2DOptions,
}
_CEILINGS = {ActivationFunctionType.RELU: None, ActivationFunctionType.RELU6: 6.0}
_TYPES = {
    TensorType.FLOAT32: "<f4",
    TensorType.FLOAT16: "<f2",
    TensorType.INT8: "i1",
    TensorType.INT32: "<i4",
}


@dataclass(frozen=True)
class Quantization:
    """How an int8 file stores activations: `step` times an unsigned byte less `zero`."""

    step: float
    zero: int


@dataclass(frozen=True)
class Convolution:
    """One layer, with `same` padding, its batch normalisation folded in, and a ReLU."""

    kernel: Floats  # (outputs, inputs to each, height, width)
    bias: Floats
    shape: Shape
    ceiling: float | None
    grid: Quantization | None


@dataclass(frozen=True)
class Yamnet:
    """Convolutions, whose mean output is the embedding, and a dense layer with a sigmoid."""

    input_grid: Quantization | None
    convolutions: list[Convolution]
    head_kernel: Floats  # (classes, EMBEDDING_WIDTH)
    head_bias: Floats
    labels: list[str]  # if the file carries them

    @property
    def fingerprint(self) -> str:
        """A digest of the convolutions, which the file's metadata does not affect."""
        return hashlib.sha256(b"".join(c.kernel.tobytes() for c in self.convolutions)).hexdigest()


def read_yamnet(path: Path) -> Yamnet:
    """Read a file's network. Its front end is taken to be YAMNet's log-mel."""
    return parse_yamnet(path.read_bytes(), path)


def parse_yamnet(content: bytes, path: Path) -> Yamnet:
    """Read a LiteRT file's content.

    Args:
        content: The file's bytes.
        path: Where they came from, for a message.

    Raises:
        InvalidOptionError: It is damaged, or another kind of network.
    """
    try:
        return _Graph(content).yamnet()
    # A flatbuffer is read lazily, so damage shows as whatever the next read runs into.
    except (struct.error, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InvalidOptionError(
            f"{path} is not a whole model of YAMNet's shape: MobileNetV1's {len(LAYOUT)} "
            "convolutions with their normalisation folded in, a dense layer and a sigmoid."
        ) from error


class _Graph:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._model = tflite.Model.GetRootAs(content)
        self._graph = graph = self._model.Subgraphs(0)
        operators = map(graph.Operators, range(graph.OperatorsLength()))
        self._steps = [
            (self._model.OperatorCodes(step.OpcodeIndex()).BuiltinCode(), step)
            for step in operators
        ]
        # An fp16 file widens each weight with a step of its own.
        self._stored_as = {
            step.Outputs(0): step.Inputs(0)
            for code, step in self._steps
            if code == BuiltinOperator.DEQUANTIZE
        }

    def yamnet(self) -> Yamnet:
        layers = [(code, step) for code, step in self._steps if code in _OPTIONS]
        chained = all(a.Outputs(0) == b.Inputs(0) for (_, a), (_, b) in pairwise(layers))
        head = [step for code, step in self._steps if code == BuiltinOperator.FULLY_CONNECTED][-1]
        kernel = self._constant(head.Inputs(1))
        has_sigmoid = any(code == BuiltinOperator.LOGISTIC for code, _ in self._steps)
        convolutions = [self._convolution(*layer) for layer in layers]
        alike = [c.shape for c in convolutions] == LAYOUT and kernel.shape[1] == EMBEDDING_WIDTH
        if not (alike and chained and has_sigmoid):
            raise ValueError("another network")
        return Yamnet(
            self._grid(layers[0][1].Inputs(0)),
            convolutions,
            kernel,
            self._bias(head, len(kernel)),
            self._labels(),
        )

    def _convolution(self, code: int, step: Any) -> Convolution:
        options = _OPTIONS[code]()
        table = step.BuiltinOptions()
        options.Init(table.Bytes, table.Pos)
        if options.Padding() != tflite.Padding.SAME:
            raise ValueError("another padding")
        depthwise = code == BuiltinOperator.DEPTHWISE_CONV_2D
        kernel = self._constant(step.Inputs(1)).transpose(
            (3, 0, 1, 2) if depthwise else (0, 3, 1, 2)
        )
        return Convolution(
            kernel,
            self._bias(step, len(kernel)),
            Shape(len(kernel), kernel.shape[-1], options.StrideH(), depthwise),
            _CEILINGS[options.FusedActivationFunction()],
            self._grid(step.Outputs(0)),
        )

    def _bias(self, step: Any, width: int) -> Floats:
        given = step.InputsLength() > 2 and step.Inputs(2) >= 0
        return self._constant(step.Inputs(2)) if given else np.zeros(width, np.float32)

    def _constant(self, index: int) -> Floats:
        tensor = self._graph.Tensors(self._stored_as.get(index, index))
        stored = self._model.Buffers(tensor.Buffer()).DataAsNumpy().view(_TYPES[tensor.Type()])
        values: Floats = stored.reshape(tensor.ShapeAsNumpy()).astype(np.float32)
        if stored.dtype.kind == "i":
            scales = tensor.Quantization()
            axis = scales.QuantizedDimension() if values.ndim > 1 else 0
            values *= scales.ScaleAsNumpy().reshape(-1, *[1] * (values.ndim - axis - 1))
        return values

    def _grid(self, index: int) -> Quantization | None:
        tensor = self._graph.Tensors(index)
        if tensor.Type() != TensorType.INT8:
            return None
        return Quantization(
            tensor.Quantization().Scale(0), tensor.Quantization().ZeroPoint(0) + 128
        )

    def _labels(self) -> list[str]:
        """Return the list that Google appends to its file as a zip archive."""
        file = io.BytesIO(self._content)
        if not zipfile.is_zipfile(file):
            return []
        with zipfile.ZipFile(file) as archive:
            return archive.read(archive.namelist()[0]).decode().splitlines()
