"""The events to review, a page at a time. Each query follows an index."""

from collections.abc import Collection
from datetime import date, datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Row, func, select, tuple_

from earscape.errors import InvalidOptionError
from earscape.monitor.store.schema import events, sources
from earscape.monitor.store.verdicts import Verdict, local_time

PAGE = 50
MOST_COUNTED = 10_000

RowId = Annotated[int, Field(ge=0, lt=2**63)]


class View(StrEnum):
    """A part of the store."""

    EVENTS = "events"
    NEAR_MISSES = "near_misses"
    REVIEWED = "reviewed"


class Order(StrEnum):
    """What comes first. Among reviewed events it is always the last to be reviewed."""

    SUREST = "surest"
    NEWEST = "newest"


class Selection(BaseModel, extra="forbid"):
    """Which events to list. `after` is the last one of the page before."""

    view: View = View.EVENTS
    order: Order = Order.SUREST
    source: RowId | None = None
    day: date | None = None
    after: RowId | None = None


class EventItem(BaseModel):
    """An event as the page shows it. The columns of `events` explain most of its fields."""

    id: int
    source: str
    task: str
    model: str
    label: str
    score: float
    near_miss: bool
    time: datetime
    duration_s: float
    file: str | None
    file_start_s: float | None
    has_clip: bool
    clip_start_s: float | None
    clip_end_s: float | None
    verdict: Verdict | None
    true_label: str | None
    similarity: float | None = None


class EventPage(BaseModel):
    """Some events, and how many the selection has from these on, up to `MOST_COUNTED`."""

    events: list[EventItem]
    count: int


def list_events(connection: Connection, selection: Selection) -> EventPage:
    """Return the next page of a selection."""
    conditions: list[ColumnElement[bool]]
    if selection.view == View.REVIEWED:
        key = events.c.reviewed_at
        conditions = [key.is_not(None)]
    else:
        key = events.c.score if selection.order == Order.SUREST else events.c.start_time
        near_miss = selection.view == View.NEAR_MISSES
        conditions = [events.c.verdict.is_(None), events.c.near_miss == near_miss]
    if selection.source is not None:
        conditions.append(events.c.source_id == selection.source)
    if selection.day:
        conditions.append(events.c.day == selection.day.isoformat())
    if selection.after is not None:
        last = connection.scalar(select(key).where(events.c.id == selection.after))
        if last is None:
            raise InvalidOptionError(f"Event {selection.after} is not in this list; load it again.")
        conditions.append(tuple_(key, events.c.id) < (last, selection.after))
    chosen = select(events.c.id).where(*conditions)
    ids = connection.scalars(chosen.order_by(key.desc(), events.c.id.desc()).limit(PAGE)).all()
    count = select(func.count()).select_from(chosen.limit(MOST_COUNTED).subquery())
    return EventPage(events=items(connection, ids), count=connection.execute(count).scalar_one())


def items(connection: Connection, ids: Collection[int]) -> list[EventItem]:
    """Return the events that have these ids, in the same order."""
    query = select(events, sources.c.name.label("source")).join(sources).where(events.c.id.in_(ids))
    found = {row.id: _item(row) for row in connection.execute(query)}
    return [found[event_id] for event_id in ids if event_id in found]


def _item(row: Row[Any]) -> EventItem:
    return EventItem(
        **row._asdict(),
        time=local_time(round(row.start_time), row.utc_offset_s),
        duration_s=round(row.end_time - row.start_time, 2),
        has_clip=row.clip_bytes > 0,
    )
