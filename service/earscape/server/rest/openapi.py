"""What the OpenAPI document needs beyond the routes' own types."""

import json
from collections.abc import Collection
from importlib.resources import files
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from earscape.errors import ClientLeftError, EarscapeError, ProtocolError, UnauthorizedError
from earscape.server.rest.problems import MEDIA_TYPE, STATUS_OF, Problem
from earscape.tasks import AnyTask

_NOT_IN_REST = {ProtocolError, ClientLeftError}
# A key is needed only if the server has any.
_SECURITY: list[dict[str, list[str]]] = [{"bearer": []}, {}]
_BYTES = {"type": "string", "format": "binary"}
_UPLOAD = {
    "required": True,
    "description": "An audio file in any common format, or headerless samples with `encoding`.",
    "content": {
        "application/octet-stream": {"schema": _BYTES},
        "multipart/form-data": {
            "schema": {"type": "object", "properties": {"file": _BYTES}, "required": ["file"]}
        },
    },
}


def task_route(task: AnyTask) -> dict[str, Any]:
    """Return the arguments that document a task's options, upload, result and refusals."""
    responses = _refusals(STATUS_OF.keys() - _NOT_IN_REST)
    if (path := files("earscape.server.rest") / "examples" / f"{task.name}.json").is_file():
        example = json.loads(path.read_bytes())
        responses[200] = {"content": {"application/json": {"example": example}}}
    parameters = _parameters(task.options)
    return {
        "operation_id": task.name,
        "summary": task.summary,
        "response_model": task.result,
        "responses": responses,
        "openapi_extra": {"requestBody": _UPLOAD, "parameters": parameters, "security": _SECURITY},
    }


def keyed_route(*errors: type[EarscapeError]) -> dict[str, Any]:
    """Return the arguments that document a route which needs a key, and its other errors."""
    responses = _refusals({UnauthorizedError, *errors})
    return {"responses": responses, "openapi_extra": {"security": _SECURITY}}


def declare_keys(app: FastAPI) -> None:
    """Give the docs their Authorize button."""
    generate = app.openapi

    def with_scheme() -> dict[str, Any]:
        document = generate()
        document["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
        return document

    app.openapi = with_scheme  # type: ignore[method-assign]


def _parameters(options: type[BaseModel]) -> list[dict[str, Any]]:
    """Describe options as a query. The routes read them themselves, once the key is checked."""
    model = options.model_json_schema()
    parameters = []
    for name, field in model["properties"].items():
        schema = field.get("anyOf", [field])[0]  # leaving it out is the only way to say null
        schema = model["$defs"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
        default = {} if field["default"] is None else {"default": field["default"]}
        place = {"name": name, "in": "query", "explode": False}
        parameters.append(place | {"description": field["description"], "schema": schema | default})
    return parameters


def _refusals(errors: Collection[type[EarscapeError]]) -> dict[int, Any]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    responses = {}
    for status in sorted({STATUS_OF[error] for error in errors}):
        codes = sorted(f"`{error.code}`" for error in errors if STATUS_OF[error] == status)
        responses[status.value] = {"description": ", ".join(codes), "content": content}
    return responses
