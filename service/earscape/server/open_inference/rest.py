"""The routes under `/v2`, with the extension for binary tensors."""

import base64
import os
from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated, Any, BinaryIO

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from pydantic_core import to_json

from earscape.audio.source import Audio
from earscape.errors import InvalidOptionError, LimitExceededError, describe
from earscape.server.dataplane import DataPlane
from earscape.server.open_inference import protocol, tensors
from earscape.server.rest.admitted import admitted
from earscape.server.rest.upload import uploaded
from earscape.server.series import INFER
from earscape.server.tickets import Ticket

_JSON_LENGTH = "Inference-Header-Content-Length"
_MAX_JSON_BYTES = 32 << 20  # parsed, its numbers take several times as much


class _Output(BaseModel):
    name: str
    parameters: dict[str, Any] | None = None


class _Input(_Output):
    datatype: str
    shape: Annotated[list[NonNegativeInt], Field(max_length=3)]
    data: Any = None


class _Header(BaseModel):
    id: str | None = None
    parameters: dict[str, Any] | None = None
    inputs: tuple[_Input]
    outputs: list[_Output] | None = None


def add_routes(app: FastAPI, plane: DataPlane) -> None:
    """Add the routes to the service. The protocol says no with a status of 400."""
    registry = plane.engine.registry

    async def live(_: Request) -> Response:
        return JSONResponse({"live": True})

    async def ready(_: Request) -> Response:
        return _readiness({}, is_ready=not plane.why_not_ready())

    async def server_metadata(request: Request) -> Response:
        plane.keys.check(request.headers)
        return JSONResponse(protocol.server_metadata())

    async def model_metadata(request: Request) -> Response:
        plane.keys.check(request.headers)
        return JSONResponse(protocol.model_metadata(registry, *_model_in(request)))

    async def model_ready(request: Request) -> Response:
        plane.keys.check(request.headers)
        name, version = _model_in(request)
        return _readiness({"name": name}, is_ready=protocol.is_served(registry, name, version))

    async def infer(request: Request, ticket: Ticket) -> Response:
        return await _infer(plane, request, ticket)

    app.add_route("/v2", server_metadata, include_in_schema=False)
    app.add_route("/v2/health/live", live, include_in_schema=False)
    app.add_route("/v2/health/ready", ready, include_in_schema=False)
    for model in ("/v2/models/{name}", "/v2/models/{name}/versions/{version}"):
        app.add_route(model, model_metadata, include_in_schema=False)
        app.add_route(f"{model}/ready", model_ready, include_in_schema=False)
        endpoint = admitted(plane, INFER, infer)
        app.add_route(f"{model}/infer", endpoint, ["POST"], include_in_schema=False)


def _model_in(request: Request) -> tuple[str, str]:
    return request.path_params["name"], request.path_params.get("version", "")


def _readiness(fields: dict[str, str], *, is_ready: bool) -> Response:
    status = HTTPStatus.OK if is_ready else HTTPStatus.BAD_REQUEST
    return JSONResponse({**fields, "ready": is_ready}, status)


async def _infer(plane: DataPlane, request: Request, ticket: Ticket) -> Response:
    name, version = _model_in(request)
    async with uploaded(request, ticket, plane.settings, plane.settings.max_message_bytes) as body:
        size = body.seek(0, os.SEEK_END)
        ticket.hold(size)
        json_bytes = _json_length(request.headers.get(_JSON_LENGTH), size)
        header, audio = await plane.work(ticket, lambda: _decode(body, json_bytes))
        ticket.record.mark("parse")
        parameters = (header.parameters or {}) | (header.inputs[0].parameters or {})
        asked = {output.name: output.parameters or {} for output in header.outputs or ()}

        def encode(model_version: str, outputs: Sequence[tensors.Output]) -> Response:
            by_default = parameters.get("binary_data_output")
            binary = [asked.get(o.name, {}).get("binary_data", by_default) for o in outputs]
            fields = {"model_name": name, "model_version": model_version, "id": header.id or ""}
            return _encode(fields, outputs, binary)

        decoded = protocol.InferRequest(name, version, audio, parameters, asked)
        return await protocol.run(plane, ticket, decoded, encode)


def _json_length(stated: str | None, size: int) -> int:
    if stated is not None and not (stated.isdecimal() and len(stated) < 20 and int(stated) <= size):
        raise InvalidOptionError(f"{_JSON_LENGTH} must be the length of the body's JSON.")
    length = size if stated is None else int(stated)
    if length > _MAX_JSON_BYTES:
        raise LimitExceededError(
            f"The JSON may have up to {_MAX_JSON_BYTES} bytes; send the tensor as binary data."
        )
    return length


def _decode(body: BinaryIO, json_bytes: int) -> tuple[_Header, Audio]:
    body.seek(0)
    try:
        header = _Header.model_validate_json(body.read(json_bytes))
    except ValidationError as error:
        findings = describe(error.errors(include_input=False)[:3])
        raise InvalidOptionError(f"The request needs JSON with one input. {findings}") from error
    (tensor,) = header.inputs
    tensors.check_input(tensor.name, tensor.datatype)
    raw = body.read()
    if (tensor.parameters or {}).get("binary_data_size", 0) != len(raw):
        raise InvalidOptionError("binary_data_size must be the length of what follows the JSON.")
    data = raw if tensor.data is None else tensor.data
    tensor.data = None
    if tensor.datatype == tensors.FP32:
        return header, tensors.waveform_in(data, tensor.shape)
    return header, tensors.file_in(raw) if data is raw else _from_base64(data)


def _from_base64(data: object) -> bytes:
    while isinstance(data, list) and len(data) == 1:
        (data,) = data
    if not isinstance(data, str):
        raise tensors.one_file_only()
    try:
        return base64.b64decode("".join(data.split()), validate=True)
    except ValueError as error:
        raise tensors.one_file_only() from error


def _encode(
    fields: dict[str, str], outputs: Sequence[tensors.Output], binary: Sequence[object]
) -> Response:
    described = []
    raws = []
    for output, is_binary in zip(outputs, binary, strict=True):
        if is_binary:
            raws.append(output.raw())
            size = {"binary_data_size": len(raws[-1])}
            described.append(output.description | {"parameters": size})
        else:
            described.append(output.description | {"data": output.values})
    header = to_json({**fields, "outputs": described})
    if not raws:
        return Response(header, media_type="application/json")
    body = b"".join([header, *raws])
    return Response(body, 200, {_JSON_LENGTH: str(len(header))}, "application/octet-stream")
