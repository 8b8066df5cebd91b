"""The REST service, and the route of each task."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.middleware.cors import CORSMiddleware
from fastapi.middleware.gzip import GZipMiddleware
from fastapi_offline import FastAPIOffline
from pydantic_core import to_json

from earscape.errors import validated
from earscape.server.dataplane import DataPlane
from earscape.server.inference import infer
from earscape.server.open_inference import rest as open_inference
from earscape.server.rest.admitted import DirectRoute, admitted
from earscape.server.rest.openapi import declare_keys, task_route
from earscape.server.rest.operations import add_operations
from earscape.server.rest.page import add_page
from earscape.server.rest.problems import answer_with_problems
from earscape.server.rest.stream import serve_websocket
from earscape.server.rest.upload import uploaded
from earscape.server.tickets import Ticket
from earscape.tasks import TASKS, AnyTask

_GZIP_FROM_BYTES = 1024  # less fits in one packet as it is
_GZIP_LEVEL = 4  # higher levels take twice as long, to save a tenth


def create_app(plane: DataPlane) -> FastAPI:
    """Return the REST service."""
    app = FastAPIOffline(  # FastAPI's own /docs loads its scripts from another site
        title="Earscape",
        summary="Tells what surroundings a microphone is in.",
        version=version("earscape"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    answer_with_problems(app)
    declare_keys(app)
    app.add_middleware(GZipMiddleware, minimum_size=_GZIP_FROM_BYTES, compresslevel=_GZIP_LEVEL)
    if origins := plane.settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["retry-after", "x-request-id"],
        )
    for task in TASKS.values():
        _add_task(app, plane, task)

    @app.websocket("/v1/stream")
    async def stream(socket: WebSocket) -> None:
        await serve_websocket(socket, plane)

    add_operations(app, plane)
    open_inference.add_routes(app, plane)
    add_page(app, plane)
    return app


def _add_task(app: FastAPI, plane: DataPlane, task: AnyTask) -> None:
    async def analyse(request: Request, ticket: Ticket) -> Response:
        options = validated(task.options, request.query_params)
        async with uploaded(request, ticket, plane.settings) as file:
            name = request.state.file_name
            answer = await infer(plane, ticket, task, file, options, to_json, name)
        return Response(answer, media_type="application/json")

    app.router.add_api_route(
        f"/v1/{task.name}",
        admitted(plane, task.name, analyse),
        methods=["POST"],
        route_class_override=DirectRoute,
        **task_route(task),
    )
