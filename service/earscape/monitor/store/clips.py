"""Clips beside the database, and the size cap."""

import errno
import io
import logging
import shutil
from dataclasses import dataclass

import numpy as np
import soundfile
from numpy.typing import NDArray
from sqlalchemy import Connection, select, text

from earscape.io.atomic import atomic_file
from earscape.monitor.store.database import DATABASE_FILE, Store
from earscape.monitor.store.schema import alerts, events, usage

_log = logging.getLogger(__name__)

_RESERVED_BYTES = 50_000_000  # for the database, without which no alert can be sent
# Spelt as the partial index `events_with_clips` has it, or SQLite would not use that.
_SPARE = text("clip_bytes > 0 AND verdict IS NULL")


@dataclass(frozen=True)
class Clip:
    """Mono audio, of which `start_s` to `end_s` is the event and the rest is margin."""

    samples: NDArray[np.int16]
    rate_hz: int
    start_s: float
    end_s: float

    def as_flac(self) -> bytes:
        """Return it as a file's content."""
        file = io.BytesIO()
        soundfile.write(file, self.samples, self.rate_hz, "PCM_16", format="FLAC")
        return file.getvalue()


def write_clip(store: Store, connection: Connection, event_id: int, clip: Clip) -> None:
    """Give an event a clip, in place of any that it has. A failure loses only the clip."""
    path = store.clip_path(event_id)
    content = clip.as_flac()
    try:
        if shutil.disk_usage(store.folder).free < _RESERVED_BYTES:
            raise OSError(errno.ENOSPC, "The disk is nearly full")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(path, overwrite=True) as file:
            file.write(content)
    except OSError as error:
        _log.warning("The clip of event %d cannot be written: %s.", event_id, error.strerror)
        return
    _set_clip(connection, event_id, len(content), clip_start_s=clip.start_s, clip_end_s=clip.end_s)


def set_cap(store: Store, max_bytes: int) -> None:
    """Change the size cap, which the store remembers."""
    with store.writing() as connection:
        connection.execute(usage.update().values(max_bytes=max_bytes))
        enforce_cap(store, connection)


def size_and_cap(store: Store, connection: Connection) -> tuple[int, int]:
    """Return the bytes of the clips and the database together, and the most that are allowed."""
    row = connection.execute(select(usage)).one()
    return row.clip_bytes + (store.folder / DATABASE_FILE).stat().st_size, row.max_bytes


def enforce_cap(store: Store, connection: Connection) -> None:
    """Delete clips until the store fits: those of near misses first, and the oldest first.

    Events stay. So does the clip of one that was reviewed, or whose alert is still waiting.
    """
    size, cap = size_and_cap(store, connection)
    awaited = select(alerts.c.event_id).where(
        alerts.c.sent_at.is_(None), alerts.c.event_id.is_not(None)
    )
    for near_miss in (True, False):
        oldest = (
            select(events.c.id, events.c.clip_bytes)
            .where(_SPARE, events.c.near_miss == near_miss, events.c.id.not_in(awaited))
            .order_by(events.c.id)
            .limit(1)
        )
        while size > cap and (event := connection.execute(oldest).first()):
            store.clip_path(event.id).unlink(missing_ok=True)
            _set_clip(connection, event.id, 0)
            size -= event.clip_bytes


def _set_clip(connection: Connection, event_id: int, size: int, **columns: float) -> None:
    this = events.c.id == event_id
    before = select(events.c.clip_bytes).where(this).scalar_subquery()
    connection.execute(usage.update().values(clip_bytes=usage.c.clip_bytes + size - before))
    connection.execute(events.update().where(this).values(clip_bytes=size, **columns))
