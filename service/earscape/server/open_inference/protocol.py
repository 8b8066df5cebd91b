"""What the protocol means for Earscape, whichever way it is carried."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, TypeVar

from earscape.audio.source import Audio
from earscape.errors import EarscapeError, InvalidOptionError, validated
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.server.dataplane import DataPlane
from earscape.server.inference import infer
from earscape.server.open_inference.tensors import INPUTS, OUTPUTS, Output, outputs_of
from earscape.server.tickets import Ticket
from earscape.tasks import TASKS, AnyTask, task_named
from earscape.tasks.results import Result

_T = TypeVar("_T")

# Other servers' clients add these by themselves. Any other unknown parameter is a mistake.
_NOT_OPTIONS = {
    "binary_data_output",
    "binary_data_size",
    "content_type",
    "headers",
    "priority",
    "timeout",
}


@dataclass(frozen=True)
class InferRequest:
    """A request, once its tensor has been decoded.

    Attributes:
        name: A task, which means its default model, or a model, which means its own task.
        version: Empty for the default.
        parameters: The task's options, from the request and its input, and perhaps `task`.
        outputs: The names that were asked for, each with its parameters.
    """

    name: str
    version: str
    audio: Audio
    parameters: Mapping[str, Any]
    outputs: Mapping[str, Mapping[str, Any]]


def server_metadata() -> dict[str, Any]:
    """Return the server's name, version and extensions."""
    extensions = ["binary_tensor_data", "parameters"]
    return {"name": "earscape", "version": version("earscape"), "extensions": extensions}


def model_metadata(registry: Registry, name: str, model_version: str) -> dict[str, Any]:
    """Describe a model's tensors and labels.

    Raises:
        EarscapeError: The model is missing or damaged, or no task runs it.
    """
    task, reference = _resolve(registry, name, model_version)
    model = registry.get(task.model_task, reference)
    labels = model.manifest.label_names
    lengths = {"waveform": -1, "scores": len(labels)}

    def described(tensors: Mapping[str, str]) -> list[dict[str, object]]:
        return [
            {"name": tensor, "datatype": datatype, "shape": [lengths.get(tensor, 1)]}
            for tensor, datatype in tensors.items()
        ]

    valid = (e.version for e in registry.matching(model.name) if isinstance(e.loaded, Model))
    return {
        "name": name,
        "versions": list(dict.fromkeys(valid)),
        "platform": "onnx_onnxv1",
        "inputs": described(INPUTS),
        "outputs": described(OUTPUTS),
        "properties": {"task": task.name, "labels": json.dumps(labels)},
    }


def is_served(registry: Registry, name: str, model_version: str) -> bool:
    """Return whether a request for this model would find it."""
    try:
        model_metadata(registry, name, model_version)
    except EarscapeError:
        return False
    return True


async def run(
    plane: DataPlane,
    ticket: Ticket,
    request: InferRequest,
    encode: Callable[[str, Sequence[Output]], _T],
) -> _T:
    """Answer a request with what `encode` makes of the model's version and the outputs.

    Raises:
        EarscapeError: The audio, a parameter, an output's name or the model is at fault.
    """
    fields = {name: x for name, x in request.parameters.items() if name not in _NOT_OPTIONS}
    task, reference = _resolve(plane.engine.registry, request.name, request.version)
    if "task" in fields:
        task = task_named(str(fields.pop("task")))
    ticket.record.task = task.name
    options = validated(task.options, {"model": reference} | fields)
    for name, parameters in request.outputs.items():
        if name not in OUTPUTS or parameters.get("classification"):
            raise InvalidOptionError(
                f"The outputs are {', '.join(OUTPUTS)}, with no classification extension."
            )

    def answer(result: Result) -> _T:
        model = plane.engine.registry.find(f"{result.model.name}:{result.model.version}")
        names = list(request.outputs or OUTPUTS)
        return encode(model.version, outputs_of(result, model.manifest.label_names, names))

    return await infer(plane, ticket, task, request.audio, options, answer)


def _resolve(registry: Registry, name: str, model_version: str) -> tuple[AnyTask, str | None]:
    """Return the task that a name stands for, and its `model` option."""
    if task := TASKS.get(name):
        if not model_version:
            return task, None
        return task, f"{registry.default_name(task.model_task)}:{model_version}"
    reference = f"{name}:{model_version}" if model_version else name
    return task_named(registry.find(reference).manifest.task), reference
