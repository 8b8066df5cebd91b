"""The review page's routes."""

from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from earscape.engine import Engine
from earscape.errors import EarscapeError, OverloadedError
from earscape.models.adaptation import Adaptation
from earscape.monitor.review.adapting import Adapt, Adapting, TaskModels
from earscape.monitor.review.event_routes import add_event_routes
from earscape.monitor.review.overview import Day, Overview, read_calendar, read_overview
from earscape.monitor.review.queue import RowId
from earscape.monitor.store import Store
from earscape.monitor.store.database import StoreError

_FILES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class Choice(BaseModel, extra="forbid"):
    """A model for the watcher. None is the one on its command line."""

    model: str | None = Field(max_length=200)


def create_review_app(store: Store, engine: Engine, adapt: Adapt) -> FastAPI:
    """Return the page and its API, which `Guard` must wrap."""
    app = FastAPI(
        openapi_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    _add_page(app)
    add_event_routes(app, store, engine)
    _add_models(app, Adapting(store, engine.registry, adapt))

    @app.get("/api/overview")
    def overview() -> Overview:
        return read_overview(store)

    @app.get("/api/calendar")
    def calendar(
        month: Annotated[str, Query(pattern=r"^\d{4}-\d\d$")], source: RowId | None = None
    ) -> dict[str, Day]:
        with store.reading() as connection:
            return read_calendar(connection, month, source)

    @app.exception_handler(EarscapeError)
    @app.exception_handler(OSError)
    async def explain(_: Request, error: Exception) -> Response:
        is_passing = isinstance(error, StoreError | OverloadedError | OSError)
        return JSONResponse({"detail": str(error)}, 503 if is_passing else 400)

    return app


def _add_page(app: FastAPI) -> None:
    @app.get("/web/{name}")
    def file(name: str) -> Response:
        if name not in _FILES:
            raise HTTPException(404)
        return Response(_FILES[name].read_bytes(), media_type=_MEDIA_TYPES.get(_FILES[name].suffix))

    @app.get("/")
    def page() -> Response:
        return file("index.html")

    @app.get("/healthz")
    def health() -> str:
        return "ok"


def _add_models(app: FastAPI, adapting: Adapting) -> None:
    @app.get("/api/tasks")
    def tasks() -> list[TaskModels]:
        return adapting.tasks()

    @app.post("/api/tasks/{task}/adapt")
    def adapt(task: str) -> Adaptation:
        return adapting.adapt(task)

    @app.put("/api/tasks/{task}/model", status_code=204)
    def choose(task: str, choice: Choice) -> None:
        adapting.choose(task, choice.model)
