"""Put a correction into a model's ONNX graph, and take it out again."""

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper, parser

from earscape_training.adapt import correction as constants
from earscape_training.adapt.correction import Correction

PREFIX = "correction/"
"""Starts the name of each node of a correction."""
_UNCORRECTED = "uncorrected/"
_OUTPUTS = ("scores", "unknown")

# Operators whose inputs are the same in all opsets from 13 on, since the graph keeps its own.
_STEPS = """
    correction (float[n, d] embedding, float[n, k] old_scores, float[n] old_unknown)
        => (float[n, c] scores, float[n] unknown) {
        centred = Sub(embedding, mean)
        projected = MatMul(centred, projection)
        squares = Mul(projected, projected)
        squared_length = ReduceSum(squares, last_axis)
        length = Sqrt(squared_length)
        divisor = Add(length, length_floor)
        direction = Div(projected, divisor)
        exponents = Gemm(direction, scaled_centres, offsets)
        similarities = Exp(exponents)

        floored = Add(old_scores, score_floor)
        logarithms = Log(floored)
        old_logits = Pad(logarithms, new_columns, new_label_logit)
        logits = Gemm(similarities, label_weights, old_logits)
        scores = Softmax(logits)

        yes = Add(old_unknown, unknown_floor)
        no = Sub(unknown_ceiling, old_unknown)
        odds = Div(yes, no)
        old_logit = Log(odds)
        move = MatMul(similarities, unknown_weights)
        logit = Add(old_logit, move)
        unknown = Sigmoid(logit)
    }
"""


def with_correction(weights: bytes, correction: Correction, trained_labels: int) -> bytes:
    """Return an ONNX file whose `scores` and `unknown` are corrected.

    Args:
        weights: An ONNX file with no correction, which has the output `embedding`.
        correction: What to add.
        trained_labels: How many scores the file gives.
    """
    model = onnx.load_from_string(weights)
    graph = model.graph
    had = [output.name for output in graph.output if output.name in _OUTPUTS]
    _rename(graph, {name: _UNCORRECTED + name for name in had})

    steps = parser.parse_graph(_STEPS)
    for node in steps.node:
        node.name = node.output[0]
    steps.initializer.extend(_constants(correction, correction.labels - trained_labels))
    steps = compose.add_prefix_graph(steps, PREFIX)
    names = {PREFIX + name: name for name in ("embedding", *_OUTPUTS)}
    _rename(steps, names | {f"{PREFIX}old_{name}": _UNCORRECTED + name for name in had})
    if "unknown" not in had:  # it starts from 0 in every window
        inputs = ["embedding", f"{PREFIX}zeros"]
        graph.node.append(helper.make_node("MatMul", inputs, [f"{PREFIX}old_unknown"]))
        zeros = np.zeros_like(correction.kernel.mean)
        graph.initializer.append(numpy_helper.from_array(zeros, inputs[1]))
    graph.node.extend(steps.node)
    graph.initializer.extend(steps.initializer)
    _set_outputs(graph, list(_OUTPUTS))
    return bytes(model.SerializeToString())


def without_correction(weights: bytes) -> bytes:
    """Return an ONNX file as it was before `with_correction`."""
    model = onnx.load_from_string(weights)
    graph = model.graph
    made = {name for node in graph.node for name in node.output}
    had = [name for name in _OUTPUTS if _UNCORRECTED + name in made]
    if not had:
        return weights
    for node in list(graph.node):
        if node.output[0].startswith(PREFIX) or node.output[0] in _OUTPUTS:
            graph.node.remove(node)
    for constant in list(graph.initializer):
        if constant.name.startswith(PREFIX):
            graph.initializer.remove(constant)
    _rename(graph, {_UNCORRECTED + name: name for name in had})
    _set_outputs(graph, had)
    return bytes(model.SerializeToString())


def _constants(correction: Correction, new_labels: int) -> list[TensorProto]:
    kernel = correction.kernel
    floats = {
        "mean": kernel.mean,
        "projection": kernel.projection,
        "length_floor": constants.LENGTH_FLOOR,
        "scaled_centres": correction.centres.T / kernel.width,
        "offsets": np.full(len(correction.centres), -1 / kernel.width),
        "score_floor": constants.SCORE_FLOOR,
        "new_label_logit": constants.NEW_LABEL_LOGIT,
        "label_weights": correction.weights[:, :-1],
        "unknown_floor": constants.UNKNOWN_FLOOR,
        "unknown_ceiling": 1 + constants.UNKNOWN_FLOOR,
        "unknown_weights": correction.weights[:, -1],
    }
    arrays = {name: np.asarray(value, np.float32) for name, value in floats.items()}
    indices = {"last_axis": [1], "new_columns": [0, 0, 0, new_labels]}
    return [
        *(numpy_helper.from_array(value, name) for name, value in arrays.items()),
        *(numpy_helper.from_array(np.array(v, np.int64), name) for name, v in indices.items()),
    ]


def _rename(graph: onnx.GraphProto, names: dict[str, str]) -> None:
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]


def _set_outputs(graph: onnx.GraphProto, names: list[str]) -> None:
    others = [output for output in graph.output if output.name not in _OUTPUTS]
    shapes = {"scores": [None, None], "unknown": [None]}
    ours = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shapes[name]) for name in names]
    del graph.output[:]
    graph.output.extend([*ours, *others])
