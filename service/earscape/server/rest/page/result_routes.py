"""A task's result as the page shows it, and as files to keep."""

from typing import BinaryIO, Literal

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from earscape.batch.export import export_result
from earscape.batch.request import Format
from earscape.errors import InvalidOptionError, validated
from earscape.models.manifest import Manifest
from earscape.models.registry import Registry
from earscape.server.dataplane import DataPlane
from earscape.server.rest.admitted import admitted
from earscape.server.rest.page.reports import report_of
from earscape.server.rest.upload import uploaded
from earscape.server.series import SPECTROGRAM
from earscape.server.tickets import Ticket
from earscape.tasks import task_named
from earscape.tasks.results import Result

_MAX_RESULT_BYTES = 128 << 20  # the timeline of the longest recording


class _Posted(BaseModel, frozen=True, extra="forbid"):
    task: str = Field(max_length=100)


class _Export(_Posted, frozen=True):
    name: str = Field(min_length=1, max_length=1000)
    format: Literal["json", "csv", "raven", "audacity"]


def add_result_routes(app: FastAPI, plane: DataPlane) -> None:
    """Add `/web/report` and `/web/export`, whose bodies are the answers of the tasks' routes."""
    registry = plane.engine.registry

    async def report(request: Request, ticket: Ticket) -> Response:
        posted = validated(_Posted, request.query_params)
        async with uploaded(request, ticket, plane.settings, _MAX_RESULT_BYTES) as file:
            body = await plane.work(ticket, lambda: _report(file, posted, registry))
        return Response(body, media_type="application/json")

    async def export(request: Request, ticket: Ticket) -> Response:
        wanted = validated(_Export, request.query_params)
        async with uploaded(request, ticket, plane.settings, _MAX_RESULT_BYTES) as file:
            body = await plane.work(ticket, lambda: _export(file, wanted, registry))
        return Response(body, media_type="application/octet-stream")

    app.add_route("/web/report", admitted(plane, SPECTROGRAM, report), ["POST"])
    app.add_route("/web/export", admitted(plane, SPECTROGRAM, export), ["POST"])


def _report(file: BinaryIO, posted: _Posted, registry: Registry) -> bytes:
    result, manifest = _read(file, posted, registry)
    return to_json(report_of(result, manifest.label_names))


def _export(file: BinaryIO, wanted: _Export, registry: Registry) -> bytes:
    result, manifest = _read(file, wanted, registry)
    return export_result(result, wanted.name, Format(wanted.format), manifest)


def _read(file: BinaryIO, posted: _Posted, registry: Registry) -> tuple[Result, Manifest]:
    task = task_named(posted.task)
    try:
        result: Result = task.result.model_validate_json(file.read())
    except ValidationError:
        raise InvalidOptionError(f"The body must be an answer of /v1/{task.name}.") from None
    model = registry.get(task.model_task, f"{result.model.name}:{result.model.version}")
    return result, model.manifest
