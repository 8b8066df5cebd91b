"""What the OpenAPI document needs beyond the routes' own types."""

import json
from importlib.resources import files
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

from earscape.errors import ClientLeftError, ProtocolError
from earscape.server.rest.problems import MEDIA_TYPE, STATUS_OF, Problem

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


def task_route(task: str, options: type[BaseModel]) -> dict[str, Any]:
    """Return the arguments that document a task's options, upload, example and refusals."""
    responses: dict[int, Any] = {}
    if (path := files("earscape.server.rest") / "examples" / f"{task}.json").is_file():
        responses[200] = {
            "content": {"application/json": {"example": json.loads(path.read_bytes())}}
        }
    for status in sorted(set(STATUS_OF.values())):
        codes = ", ".join(
            f"`{error.code}`"
            for error in STATUS_OF
            if STATUS_OF[error] == status and error not in _NOT_IN_REST
        )
        content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
        responses[status.value] = {"description": codes, "content": content}
    extra = {"requestBody": _UPLOAD, "parameters": _parameters(options), "security": _SECURITY}
    return {"operation_id": task, "responses": responses, "openapi_extra": extra}


def declare_keys(app: FastAPI) -> None:
    """Give the docs their Authorize button."""
    generate = app.openapi

    def with_scheme() -> dict[str, Any]:
        document = generate()
        document["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
        document["paths"]["/v1/models"]["get"]["security"] = _SECURITY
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
