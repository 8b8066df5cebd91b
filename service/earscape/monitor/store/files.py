"""The files that a store has analysed."""

import hashlib
import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from earscape.io.safe_text import printable
from earscape.monitor.store.schema import files, sources
from earscape.monitor.store.sources import add_effort

_SAMPLED_BYTES = 1 << 16
_LONGEST_FILE_S = 48 * 3600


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
    stamp: str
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


def has_file(connection: Connection, task: str, source: Callable[[], str], path: Path) -> bool:
    """Tell whether a task has analysed this file, or a copy of it from the same source.

    `source` gives the name of the file's source, and is called only if there is a copy.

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
    names = connection.scalars(copy.with_only_columns(sources.c.name)).all()
    return bool(names) and printable(source()) in names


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
    # It may have been read before: by another task, or when it was shorter.
    same = {"path": row["path"], "start_time": row["start_time"]}
    counted = select(func.max(files.c.end_time)).filter_by(**same)
    counted_until = connection.scalar(counted) or start.timestamp()
    connection.execute(files.delete().filter_by(**same, task=task))
    connection.execute(files.insert(), row)
    uncounted_from = datetime.fromtimestamp(counted_until, start.tzinfo)
    add_effort(
        connection, source_id, uncounted_from, start.timestamp() + duration_s - counted_until
    )


def files_around(
    connection: Connection, task: str, source_id: int, time: float, reach_s: float
) -> list[AnalysedFile]:
    """Return the source's files that cover any time within `reach_s` of one, in order."""
    query = select(files).where(
        files.c.source_id == source_id,
        files.c.end_time.between(time - reach_s, time + _LONGEST_FILE_S),
        files.c.start_time < time + reach_s,
        files.c.task == task,
    )
    rows = connection.execute(query.order_by(files.c.end_time))
    return [
        AnalysedFile(Path(os.fsdecode(row.path)), row.stamp, row.start_time, row.end_time)
        for row in rows
    ]
