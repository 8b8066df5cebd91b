"""What the OpenAPI document needs beyond the routes' own types."""

import json
from importlib.resources import files
from typing import Any

from earscape.rest.problems import MEDIA_TYPE, STATUS_OF, Problem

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


def task_route(task: str) -> dict[str, Any]:
    """Return the arguments that document a task's upload, example and refusals."""
    example = json.loads(files("earscape.rest").joinpath(f"examples/{task}.json").read_bytes())
    responses: dict[int, Any] = {200: {"content": {"application/json": {"example": example}}}}
    for status in sorted(set(STATUS_OF.values())):
        codes = ", ".join(f"`{error.code}`" for error in STATUS_OF if STATUS_OF[error] == status)
        content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
        responses[status.value] = {"description": codes, "content": content}
    return {"operation_id": task, "responses": responses, "openapi_extra": {"requestBody": _UPLOAD}}
