"""The files that a store has analysed."""

import hashlib
import os
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from earscape.io.safe_text import printable
from earscape.monitor.store.schema import files, sources
from earscape.monitor.store.sources import add_effort

_SAMPLED_BYTES = 1 << 16


class FileState(NamedTuple):
    """A file as it was at one moment.

    Attributes:
        path: Absolute.
        stamp: Changes when the file is written to.
        digest: Of its name, size, start and end, and so the same for a copy.
    """

    path: Path
    stamp: str
    digest: str


class AnalysedFile(NamedTuple):
    """A file, and the time that it covers in seconds since 1970."""

    path: Path
    start_time: float
    end_time: float


def stamp_of(path: Path) -> str:
    """Return a file's size and time of change."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def state_of(path: Path) -> FileState:
    """Read a little of a file, to know it again."""
    stamp = stamp_of(path)
    with path.open("rb") as file:
        digest = hashlib.sha256(os.fsencode(path.name) + file.read(_SAMPLED_BYTES))
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _SAMPLED_BYTES))
        digest.update(b"%d" % size + file.read(_SAMPLED_BYTES))
    return FileState(path.absolute(), stamp, digest.hexdigest()[:32])


def has_file(connection: Connection, task: str, source: str, path: Path) -> bool:
    """Tell whether a task has analysed this file, or a copy of it from the same source.

    Raises:
        OSError: The file cannot be read.
    """
    analysed = select(files.c.id).where(files.c.task == task)
    unchanged = analysed.where(
        files.c.path == os.fsencode(path.absolute()), files.c.stamp == stamp_of(path)
    )
    if connection.scalar(unchanged):
        return True
    copy = analysed.join(sources).where(files.c.digest == state_of(path).digest)
    return printable(source) in connection.scalars(copy.with_only_columns(sources.c.name)).all()


def add_file(
    connection: Connection,
    task: str,
    source_id: int,
    file: FileState,
    start: datetime,
    duration_s: float,
) -> None:
    """Record that a file has been analysed, and count its length towards its source's effort."""
    row = file._asdict() | {
        "source_id": source_id,
        "task": task,
        "path": os.fsencode(file.path),
        "start_time": start.timestamp(),
        "end_time": start.timestamp() + duration_s,
    }
    connection.execute(files.insert(), row)
    add_effort(connection, source_id, start, duration_s)


def file_ending_at(
    connection: Connection, task: str, source_id: int, time: float, within_s: float
) -> AnalysedFile | None:
    """Return the source's file that begins before a time and ends nearest to it, if one is near."""
    query = select(files).where(
        files.c.source_id == source_id,
        files.c.end_time.between(time - within_s, time + within_s),
        files.c.start_time < time,
        files.c.task == task,
    )
    rows = connection.execute(query).all()
    row = min(rows, key=lambda row: abs(row.end_time - time), default=None)
    return AnalysedFile(Path(os.fsdecode(row.path)), row.start_time, row.end_time) if row else None
