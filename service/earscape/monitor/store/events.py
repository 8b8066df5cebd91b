"""Adding events. Adding one again changes nothing, so work may be repeated after a kill."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, select

from earscape.monitor.store.clips import Clip, write_clip
from earscape.monitor.store.database import Store
from earscape.monitor.store.embeddings import Embedding
from earscape.monitor.store.schema import embeddings, events

_SAME_SCORE = 0.05


@dataclass(frozen=True)
class Event:
    """What was heard.

    Attributes:
        source_id: Where.
        task: That of the model.
        model: Its `name:version`.
        label: What it was taken for.
        negative_label: What it is if that is wrong, where a model has only one other answer.
        score: From 0 to 1.
        near_miss: Whether the score fell short of the threshold.
        start: When it began, in the source's zone.
        duration_s: How long it has lasted.
        file: In which it began, if any.
        file_start_s: Where in that file.
        channel: On which it is clearest.
        heard_before: Whether it reaches into audio that had been analysed already.
    """

    source_id: int
    task: str
    model: str
    label: str
    negative_label: str | None
    score: float
    near_miss: bool
    start: datetime
    duration_s: float
    file: str | None = None
    file_start_s: float | None = None
    channel: int | None = None
    heard_before: bool = False

    @property
    def end_time(self) -> float:
        """When it ended, in seconds since 1970."""
        return self.start.timestamp() + self.duration_s


def save_event(
    store: Store,
    connection: Connection,
    event: Event,
    clip: Clip | None = None,
    embedding: Embedding | None = None,
    event_id: int | None = None,
) -> int:
    """Add an event, or extend the one that it repeats or continues.

    Args:
        store: Where the clip goes.
        connection: A transaction of `store.writing`.
        event: What was heard.
        clip: Replaces an earlier one, unless that scored higher or has been reviewed.
        embedding: The clip's.
        event_id: What this returned for the same event, when it was shorter.

    Returns:
        The event's id.
    """
    known = _known(connection, event, event_id)
    if known is None:
        inserted = connection.execute(events.insert().returning(events.c.id), _columns(event))
        saved_id: int = inserted.scalar_one()
    else:
        saved_id = known.id
        connection.execute(events.update().where(events.c.id == saved_id), _merged(known, event))
    if clip and (known is None or _takes_clip(known, event, clip, own=event_id is not None)):
        write_clip(store, connection, saved_id, clip)
        if embedding:
            upsert = embeddings.insert().prefix_with("OR REPLACE")
            connection.execute(upsert, {"event_id": saved_id, **embedding.columns()})
    return saved_id


def _known(connection: Connection, event: Event, event_id: int | None) -> Row[Any] | None:
    if event_id is not None:
        return connection.execute(select(events).where(events.c.id == event_id)).first()
    if event.file is None:  # live audio is never heard twice
        return None
    # In order of their ends, the events that overlap this one come first.
    following = connection.execute(
        select(events)
        .where(events.c.source_id == event.source_id, events.c.end_time > event.start.timestamp())
        .order_by(events.c.end_time)
        .limit(20)
    )
    for known in following.all():
        overlaps = known.start_time < event.end_time
        # Two files may claim the same time, as after a clock was reset, and yet differ.
        same_audio = event.heard_before or known.file == event.file
        if overlaps and same_audio and (known.task, known.label) == (event.task, event.label):
            return known
    return None


def _columns(event: Event) -> dict[str, object]:
    columns = vars(event) | {
        "start_time": event.start.timestamp(),
        "end_time": event.end_time,
        "utc_offset_s": round((event.start.utcoffset() or timedelta()).total_seconds()),
        "day": event.start.date().isoformat(),
    }
    return {name: value for name, value in columns.items() if name in events.c}


def _merged(known: Row[Any], event: Event) -> dict[str, object]:
    if known.near_miss and not event.near_miss:  # another file has shown it to be an event
        return _columns(event)
    if event.near_miss and not known.near_miss:
        return {"score": known.score}
    grown = {
        "end_time": max(known.end_time, event.end_time),
        "score": max(known.score, event.score),
    }
    begins_earlier = event.start.timestamp() < known.start_time  # its files came out of order
    return (_columns(event) if begins_earlier else {}) | grown


def _takes_clip(known: Row[Any], event: Event, clip: Clip, *, own: bool) -> bool:
    if not known.clip_bytes:
        return True
    is_longer = clip.end_s - clip.start_s > known.clip_end_s - known.clip_start_s
    is_better = event.score > known.score + _SAME_SCORE or (
        is_longer and event.score > known.score - _SAME_SCORE
    )
    return not known.verdict and (own or is_better)
