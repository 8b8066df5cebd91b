"""The routes."""

from collections.abc import Callable, Coroutine
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from earscape.errors import validated
from earscape.models.catalogue import Catalogue
from earscape.server.dataplane import DataPlane
from earscape.server.rest.openapi import declare_keys, task_route
from earscape.server.rest.page import add_page
from earscape.server.rest.problems import answer_with_problems, problem
from earscape.server.rest.request_ids import RequestIds
from earscape.server.rest.stream import serve_websocket
from earscape.server.rest.upload import uploaded, while_connected
from earscape.tasks import TASKS, AnyTask


def create_app(plane: DataPlane) -> FastAPI:
    """Return the REST service."""
    engine = plane.engine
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
    if origins := plane.settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["retry-after", "x-request-id"],
        )
    app.add_middleware(RequestIds)

    for task in TASKS.values():
        _add_task(app, plane, task)

    @app.websocket("/v1/stream")
    async def stream(socket: WebSocket) -> None:
        await serve_websocket(socket, plane)

    @app.get("/v1/models", operation_id="models")
    async def models(request: Request) -> Catalogue:
        """List every model, with its labels, figures and licence, or with what is wrong with it."""
        plane.keys.check(request.headers)
        return engine.models()

    @app.get("/metrics", include_in_schema=False)
    async def metrics(request: Request) -> Response:
        plane.keys.check(request.headers)
        return Response(
            generate_latest(plane.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4
        )

    @app.get("/healthz", operation_id="health")
    async def health() -> dict[str, str]:
        """Answer while the process is alive."""
        return {"status": "ok"}

    @app.get("/readyz", operation_id="readiness", responses={503: {"description": "`not_ready`"}})
    async def readiness() -> Response:
        """Answer with 200 while there is a model to serve and the server is not stopping."""
        if plane.ready:
            return JSONResponse({"status": "ready"})
        detail = "The server is stopping." if plane.draining else "No model passed its checks."
        return problem(HTTPStatus.SERVICE_UNAVAILABLE, "not_ready", detail)

    add_page(app, plane)
    return app


def _add_task(app: FastAPI, plane: DataPlane, task: AnyTask) -> None:
    async def route(request: Request) -> Response:
        async with plane.request(
            "rest", task.name, request.headers, request.scope["request_id"]
        ) as record:
            options = validated(task.options, request.query_params)
            async with uploaded(request, plane.settings) as file:
                work = plane.answer(
                    record,
                    lambda: plane.engine.run(task, file, options),
                    task.result.model_dump_json,
                )
                return Response(await while_connected(request, work), media_type="application/json")

    documented = task_route(task.name, task.options)
    documented |= {"summary": task.summary, "response_model": task.result, "methods": ["POST"]}
    app.router.add_api_route(f"/v1/{task.name}", route, route_class_override=_Direct, **documented)


class _Direct(APIRoute):
    """A documented route that reads its own request, and so skips FastAPI's dependencies."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint
