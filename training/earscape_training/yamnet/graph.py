"""A YAMNet-shaped network as an ONNX graph, in int8 if its file was."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from earscape_training.yamnet.weights import (
    AUDIOSET_CLASSES,
    EMBEDDING_WIDTH,
    FEATURES,
    HOP_FRAMES,
    WINDOW_FRAMES,
    Convolution,
    Quantization,
    Yamnet,
)

OPSET = 17
IR_VERSION = 8
TEXTURE_WIDTH = 2048
HEARD_WIDTH = TEXTURE_WIDTH + EMBEDDING_WIDTH

_Layer = tuple[str, Quantization | None]  # its output, and that output's grid if it is in bytes
_END = 1 << 62  # of any axis
_TAPS = (16, 20)  # convolutions of 512 channels, 6 steps and 4 bands
# Without VNNI, x86 adds two products of bytes in 16 bits, which 8-bit weights can overflow.
# Depthwise kernels are multiplied another way.
_LARGEST_WEIGHT = 63
_LARGEST_DEPTHWISE_WEIGHT = 127


def classifier(yamnet: Yamnet) -> onnx.ModelProto:
    """Return a model from `frames` to `scores` and `embedding`.

    AudioSet's classes can be present together, so each keeps its own sigmoid. Any other labels
    exclude each other, and their sigmoids are divided by their sum, as OpenYAMNet's loss does.
    """
    graph = _Builder()
    weights = graph.constant(yamnet.head_kernel), graph.constant(yamnet.head_bias)
    embedding = _embedding(graph, _layers(graph, _windows(graph, "frames"), yamnet))
    logits = graph.add("Gemm", embedding, *weights, transB=1)
    scores = graph.add("Sigmoid", logits)
    if len(yamnet.head_bias) != AUDIOSET_CLASSES:
        scores = graph.add("LpNormalization", scores, p=1)
    return graph.model(
        scores=(scores, len(yamnet.head_bias)), embedding=(embedding, EMBEDDING_WIDTH)
    )


def hearing(yamnet: Yamnet, *, overlapping: bool = True) -> onnx.ModelProto:
    """Return a model from `frames` to what is `heard`: the texture, then the embedding's root."""
    graph = _Builder()
    # A head may have bands of its own, below YAMNet's.
    bands = graph.add("Slice", "frames", *map(graph.indices, (-FEATURES.bands, _END, 1)))
    layers = _layers(graph, _windows(graph, bands, overlapping=overlapping), yamnet)
    parts = _texture(graph, layers), graph.add("Sqrt", _embedding(graph, layers))
    return graph.model(heard=(graph.add("Concat", *parts, axis=1), HEARD_WIDTH))


def _windows(graph: "_Builder", frames: str, *, overlapping: bool = True) -> str:
    """Return (windows, 1, WINDOW_FRAMES, bands)."""
    if not overlapping:
        return graph.add("Reshape", frames, graph.indices(-1, 1, WINDOW_FRAMES, FEATURES.bands))
    hops = graph.add("Reshape", frames, graph.indices(-1, 1, HOP_FRAMES, FEATURES.bands))
    halves = [
        graph.add("Slice", hops, graph.indices(start), graph.indices(end))
        for start, end in ((0, -1), (1, _END))
    ]
    return graph.add("Concat", *halves, axis=2)


def _embedding(graph: "_Builder", layers: list[_Layer]) -> str:
    return graph.add("Flatten", graph.add("GlobalAveragePool", graph.floats(*layers[-1])))


def _texture(graph: "_Builder", layers: list[_Layer]) -> str:
    """Return the mean, and then the mean square, over time of the roots of two middle layers."""
    maps = graph.add("Concat", *(graph.floats(*layers[tap]) for tap in _TAPS), axis=1)
    squares = graph.add("ReduceMean", maps, axes=[3], keepdims=0)  # (windows, channels, steps)
    moments = graph.add("Concat", graph.add("Sqrt", squares), squares, axis=1)
    return graph.add("ReduceMean", moments, axes=[2], keepdims=0)


def _layers(graph: "_Builder", x: str, yamnet: Yamnet) -> list[_Layer]:
    if grid := yamnet.input_grid:
        x = graph.add("QuantizeLinear", x, *graph.grid(grid))
    layers = []
    for layer in yamnet.convolutions:
        x = _convolve(graph, x, grid, layer)
        grid = layer.grid
        layers.append((x, grid))
    return layers


def _convolve(graph: "_Builder", x: str, grid: Quantization | None, layer: Convolution) -> str:
    width, size, stride, depthwise = layer.shape
    before = size // 2 if stride == 1 else 0  # TensorFlow's `same`, on even lengths
    shape = {
        "strides": [stride] * 2,
        "pads": [before, before, size // 2, size // 2],
        "group": width if depthwise else 1,
    }
    if not (grid and layer.grid):
        x = graph.add("Conv", x, graph.constant(layer.kernel), graph.constant(layer.bias), **shape)
        if layer.ceiling is None:
            return graph.add("Relu", x)
        return graph.add("Clip", x, graph.constant(0), graph.constant(layer.ceiling))
    largest = _LARGEST_DEPTHWISE_WEIGHT if depthwise else _LARGEST_WEIGHT
    # The second term keeps a channel whose weights are all but 0 from overflowing its bias.
    steps = abs(layer.kernel).max(axis=(1, 2, 3)) / largest + abs(layer.bias) / grid.step / 2**30
    steps = steps.clip(min=1e-12)
    return graph.add(  # the output's grid starts at 0, which is the ReLU
        "QLinearConv",
        x,
        *graph.grid(grid),
        graph.constant((layer.kernel / steps[:, None, None, None]).round(), np.int8),
        graph.constant(steps),
        graph.constant(0, np.int8),
        *graph.grid(layer.grid),
        graph.constant((layer.bias / steps / grid.step).round(), np.int32),
        **shape,
    )


class _Builder:
    """Names each value, so that the network can be written as expressions."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"yamnet/{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: ArrayLike, kind: type = np.float32) -> str:
        name = f"yamnet/constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, kind), name))
        return name

    def indices(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def grid(self, grid: Quantization) -> tuple[str, str]:
        return self.constant(grid.step), self.constant(grid.zero, np.uint8)

    def floats(self, x: str, grid: Quantization | None) -> str:
        return self.add("DequantizeLinear", x, *self.grid(grid)) if grid else x

    def model(self, **outputs: tuple[str, int]) -> onnx.ModelProto:
        """Finish the graph. Each output is a value and its width."""
        naming = [helper.make_node("Identity", [x], [name]) for name, (x, _) in outputs.items()]
        graph = helper.make_graph(
            [*self._nodes, *naming],
            "yamnet",
            [helper.make_tensor_value_info("frames", TensorProto.FLOAT, [None, FEATURES.bands])],
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width])
                for name, (_, width) in outputs.items()
            ],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
