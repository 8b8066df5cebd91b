"""The routes."""

from collections.abc import Callable
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated, BinaryIO, TypeVar

from fastapi import FastAPI, Query, Request, Response, WebSocket
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel

from earscape.engine import Engine
from earscape.live.conversation import Streams
from earscape.models.catalogue import Catalogue
from earscape.options import ChainsawOptions, EgocentricOptions, Options, TimelineOptions
from earscape.rest.openapi import task_route
from earscape.rest.problems import answer_with_problems, problem
from earscape.rest.stream import serve_stream
from earscape.rest.upload import uploaded, while_connected
from earscape.tasks.chainsaw import ChainsawResult
from earscape.tasks.egocentric import EgocentricResult
from earscape.tasks.scene import SceneResult
from earscape.tasks.timeline import TimelineResult
from earscape.workers import Workers

_O = TypeVar("_O")


def create_app(engine: Engine, workers: Workers, streams: Streams) -> FastAPI:
    """Return the REST service, with every model loaded."""
    catalogue = engine.models()
    app = FastAPIOffline(  # FastAPI's own /docs loads its scripts from another site
        title="Earscape",
        summary="Tells what surroundings a microphone is in.",
        version=version("earscape"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    answer_with_problems(app)

    async def answer(
        request: Request, task: Callable[[BinaryIO, _O], BaseModel], options: _O
    ) -> Response:
        async with uploaded(request, engine.settings.max_upload_bytes) as file:
            # A long timeline takes a while to serialise, so that stays off the event loop too.
            work = workers.run(lambda: task(file, options).model_dump_json())
            return Response(await while_connected(request, work), media_type="application/json")

    @app.post("/v1/scene", response_model=SceneResult, **task_route("scene"))
    async def scene(request: Request, options: Annotated[Options, Query()]) -> Response:
        """Tell the scene of a clip, and the hearing program for it."""
        return await answer(request, engine.scene, options)

    @app.post("/v1/timeline", response_model=TimelineResult, **task_route("timeline"))
    async def timeline(request: Request, options: Annotated[TimelineOptions, Query()]) -> Response:
        """Tell the scenes of a recording over time."""
        return await answer(request, engine.timeline, options)

    @app.post("/v1/chainsaw", response_model=ChainsawResult, **task_route("chainsaw"))
    async def chainsaw(request: Request, options: Annotated[ChainsawOptions, Query()]) -> Response:
        """Tell when a chainsaw ran, in anything from a 3 s clip to a night's recording."""
        return await answer(request, engine.chainsaw, options)

    @app.post("/v1/egocentric", response_model=EgocentricResult, **task_route("egocentric"))
    async def egocentric(
        request: Request, options: Annotated[EgocentricOptions, Query()]
    ) -> Response:
        """Tell where a wearer was, from audio or from features as NPY or a table."""
        return await answer(request, engine.egocentric, options)

    @app.websocket("/v1/stream")
    async def stream(socket: WebSocket) -> None:
        await serve_stream(socket, streams, engine.settings.allowed_origins)

    @app.get("/v1/models", operation_id="models")
    async def models() -> Catalogue:
        """List every model, with its labels, figures and licence, or with what is wrong with it."""
        return catalogue

    @app.get("/healthz", operation_id="health")
    async def health() -> dict[str, str]:
        """Answer while the process is alive."""
        return {"status": "ok"}

    @app.get("/readyz", operation_id="readiness", responses={503: {"description": "`not_ready`"}})
    async def readiness() -> Response:
        """Answer with 200 if there is a model to serve."""
        if catalogue.ready:
            return JSONResponse({"status": "ready"})
        detail = "No model passed its checks; /v1/models says why."
        return problem(HTTPStatus.SERVICE_UNAVAILABLE, "not_ready", detail)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    return app
