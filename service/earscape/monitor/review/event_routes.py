"""The review page's routes for events."""

import base64
from typing import Annotated

from fastapi import FastAPI, HTTPException, Query, Response
from pydantic import BaseModel, Field, field_validator

from earscape.engine import Engine
from earscape.features.overview import OVERVIEW_FEATURES
from earscape.io.names import normalise_name
from earscape.monitor.review.queue import PAGE, EventPage, RowId, Selection, items, list_events
from earscape.monitor.store import Store, Verdict
from earscape.monitor.store.embeddings import SimilarityIndex
from earscape.monitor.store.verdicts import set_verdict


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


def add_event_routes(app: FastAPI, store: Store, engine: Engine) -> None:
    """Add the queue, and each event's clip, spectrogram, similar sounds and verdict."""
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
