"""The review page's routes."""

import base64
from pathlib import Path
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, field_validator

from earscape.engine import Engine
from earscape.errors import EarscapeError, OverloadedError
from earscape.features.overview import OVERVIEW_FEATURES
from earscape.io.names import normalise_name
from earscape.models.adaptation import Adaptation
from earscape.monitor.review.adapting import Adapt, Adapting, TaskModels
from earscape.monitor.review.overview import Day, Overview, read_calendar, read_overview
from earscape.monitor.review.queue import PAGE, EventPage, RowId, Selection, items, list_events
from earscape.monitor.store import Store, Verdict
from earscape.monitor.store.database import StoreError
from earscape.monitor.store.embeddings import SimilarityIndex
from earscape.monitor.store.verdicts import set_verdict

_FILES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class Judgement(BaseModel, extra="forbid"):
    """A verdict, or None to take one back, and what a wrong event really is."""

    verdict: Verdict | None
    label: str | None = Field(default=None, max_length=60)

    @field_validator("label")
    @classmethod
    def _check_label(cls, label: str | None) -> str | None:
        name = normalise_name(label or "")
        if not name.isprintable():
            raise ValueError("a label may have only printable characters")
        return name or None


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
    _add_events(app, store, engine)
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


def _add_events(app: FastAPI, store: Store, engine: Engine) -> None:
    index = SimilarityIndex()

    def content(event_id: int) -> bytes:
        try:
            return store.clip_path(event_id).read_bytes()
        except FileNotFoundError:
            raise HTTPException(404, "This event's clip is no longer in the store.") from None

    @app.get("/api/events")
    def queue(selection: Annotated[Selection, Query()]) -> EventPage:
        with store.reading() as connection:
            return list_events(connection, selection)

    @app.get("/api/events/{event_id}/similar")
    def similar(event_id: RowId) -> EventPage:
        with store.reading() as connection:
            nearest = index.nearest(connection, event_id, PAGE)
            found = items(connection, nearest)
        for item in found:
            item.similarity = round(nearest[item.id], 3)
        return EventPage(events=found, count=len(found))

    @app.get("/api/events/{event_id}/clip")
    def clip(event_id: RowId) -> Response:
        return Response(content(event_id), media_type="audio/flac")

    @app.get("/api/events/{event_id}/spectrogram")
    def spectrogram(event_id: RowId) -> dict[str, object]:
        drawn = engine.overview(content(event_id))
        shades = base64.b64encode(drawn.shades()).decode()
        return {"bands": OVERVIEW_FEATURES.bands, "column_s": drawn.column_s, "shades": shades}

    @app.put("/api/events/{event_id}/verdict")
    def judge(event_id: RowId, judgement: Judgement) -> EventPage:
        set_verdict(store, event_id, judgement.verdict, judgement.label)
        with store.reading() as connection:
            return EventPage(events=items(connection, [event_id]), count=1)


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
