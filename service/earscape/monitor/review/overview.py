"""The sources, their health, and the calendar."""

import time
from collections import defaultdict

from pydantic import BaseModel
from sqlalchemy import Connection, func, select

from earscape.monitor.store import Store, Verdict
from earscape.monitor.store.alerts import count_waiting
from earscape.monitor.store.clips import size_and_cap
from earscape.monitor.store.schema import effort, events, sources

_STALE_S = 90  # a watcher writes every 30 s


class SourceItem(BaseModel):
    """A source. Its health is None unless a watcher is following it now."""

    id: int
    name: str
    address: str | None
    latitude: float | None
    longitude: float | None
    health: str | None
    fault: str | None
    heard_at: float | None


class Overview(BaseModel):
    """The state of a store. `last_day` is the latest that has an event or any audio."""

    sources: list[SourceItem]
    alerts_waiting: int
    size_bytes: int
    cap_bytes: int
    last_day: str | None


class Day(BaseModel):
    """A day of the calendar. `events` leaves out those that were marked wrong."""

    events: int = 0
    unreviewed: int = 0
    near_misses: int = 0
    heard_s: float = 0


def read_overview(store: Store) -> Overview:
    """Return the state of a store."""
    with store.reading() as connection:
        rows = connection.execute(select(sources).order_by(sources.c.name)).all()
        size, cap = size_and_cap(store, connection)
        days = [connection.scalar(select(func.max(table.c.day))) for table in (events, effort)]
        waiting = count_waiting(connection)
    listed = [SourceItem(**row._asdict()) for row in rows]
    for source, row in zip(listed, rows, strict=True):
        if time.time() - (row.checked_at or 0) > _STALE_S:
            source.health = None
    return Overview(
        sources=listed,
        alerts_waiting=waiting,
        size_bytes=size,
        cap_bytes=cap,
        last_day=max(filter(None, days), default=None),
    )


def read_calendar(connection: Connection, month: str, source_id: int | None) -> dict[str, Day]:
    """Return the days of a month such as 2026-03 that have anything, for one source or all."""
    span = (f"{month}-01", f"{month}-31")
    kinds = (events.c.day, events.c.verdict, events.c.near_miss)
    counts = select(*kinds, func.count()).where(events.c.day.between(*span)).group_by(*kinds)
    heard = select(effort.c.day, func.sum(effort.c.heard_s)).where(effort.c.day.between(*span))
    if source_id is not None:
        # Adding 0 keeps SQLite on the index of days, which has all that is needed.
        counts = counts.where(events.c.source_id + 0 == source_id)
        heard = heard.where(effort.c.source_id == source_id)
    days: dict[str, Day] = defaultdict(Day)
    for day, verdict, near_miss, count in connection.execute(counts):
        if verdict == Verdict.RIGHT or not (verdict or near_miss):
            days[day].events += count
        if not verdict and near_miss:
            days[day].near_misses += count
        elif not verdict:
            days[day].unreviewed += count
    for day, heard_s in connection.execute(heard.group_by(effort.c.day)):
        days[day].heard_s = heard_s
    return days
