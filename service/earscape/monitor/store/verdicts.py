"""What a reviewer said of events."""

import time
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from enum import StrEnum
from pathlib import Path

from sqlalchemy import select

from earscape.errors import InvalidOptionError
from earscape.monitor.store.database import Store
from earscape.monitor.store.schema import events, sources


class Verdict(StrEnum):
    """Whether the sound is what its event's label says. That holds for a near miss too."""

    RIGHT = "right"
    WRONG = "wrong"


@dataclass(frozen=True)
class ReviewedClip:
    """A clip whose true label is known.

    Attributes:
        label: What the sound really is.
        source: The name of its source.
        clip: A mono FLAC file.
        start_s: Where the event starts in the clip.
        end_s: Where it ends.
        time: When it started.
        task: That of the model's manifest, so `scene` for a timeline.
    """

    label: str
    source: str
    clip: Path
    start_s: float
    end_s: float
    time: datetime
    task: str


def set_verdict(
    store: Store, event_id: int, verdict: Verdict | None, label: str | None = None
) -> None:
    """Record a verdict, or take one back.

    Args:
        store: Which has the event.
        event_id: The event.
        verdict: None puts the event back in the queue.
        label: What a wrong event really is, if the reviewer says.

    Raises:
        InvalidOptionError: There is no such event.
    """
    this = events.c.id == event_id
    with store.writing() as connection:
        event = connection.execute(select(events).where(this)).first()
        if event is None:
            raise InvalidOptionError(f"There is no event {event_id}.")
        if verdict and label == event.label:
            verdict = Verdict.RIGHT
        true_labels = {Verdict.RIGHT: event.label, Verdict.WRONG: label or event.negative_label}
        connection.execute(
            events.update().where(this),
            {
                "verdict": verdict,
                "true_label": true_labels[verdict] if verdict else None,
                "reviewed_at": time.time() if verdict else None,
            },
        )


def read_verdicts(folder: Path) -> list[ReviewedClip]:
    """Return the reviewed events that have a clip and a true label, in order of time.

    Raises:
        EarscapeError: The folder is no store, or is damaged.
    """
    query = (
        select(events, sources.c.name)
        .join(sources)
        .where(events.c.reviewed_at.is_not(None), events.c.true_label.is_not(None))
    )
    with closing(Store(folder)) as store, store.reading() as connection:
        rows = connection.execute(query).all()
    return [
        ReviewedClip(
            row.true_label,
            row.name,
            store.clip_path(row.id),
            row.clip_start_s,
            row.clip_end_s,
            local_time(row.start_time, row.utc_offset_s),
            row.task,
        )
        for row in sorted(rows, key=lambda row: row.start_time)
        if row.clip_bytes and store.clip_path(row.id).is_file()
    ]


def local_time(timestamp: float, utc_offset_s: int) -> datetime:
    """Return a stored time as the clock at its source showed it."""
    return datetime.fromtimestamp(timestamp, timezone(timedelta(seconds=utc_offset_s)))
