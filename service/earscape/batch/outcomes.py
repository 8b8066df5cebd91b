"""What comes of one file, in a form that is small enough to send and to keep."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from earscape.batch.jobs import Job
from earscape.batch.zones import time_text, unix_s
from earscape.observability.energy import Usage
from earscape.tasks.clock import is_unix_time
from earscape.tasks.results import Result, Row, Stretch

TIME_COLUMNS = ("start_time", "end_time")
# A stretch that ends within a frame of the next one's start touches it.
_TOUCH_S = 0.02


@dataclass(slots=True)
class Outcome:
    """One file's part of a run. All its seconds count from the file's start.

    Attributes:
        name: Its job's.
        fault: Why it was skipped, in which case it has nothing else.
        start_s: Its start in Unix time, if that is known.
        duration_s: Its length.
        usage: What it cost.
        channel: The one that was followed.
        started: The segments or events that start in it. They may end in a later file.
        heard: All that lies within it, silences too, with neighbours of one label joined.
        rows: For a table.
        json_line: For JSON Lines.
        result: For an observer.
    """

    name: str
    fault: str | None = None
    start_s: float | None = None
    duration_s: float = 0
    usage: Usage | None = None
    channel: int = 0
    started: Sequence[Stretch] = ()
    heard: Sequence[Stretch] = ()
    rows: Sequence[Row] = ()
    json_line: str = ""
    result: Result | None = None


def outcome_of(job: Job, result: Result, columns: Iterable[str], *, as_json: bool) -> Outcome:
    """Return a result's outcome, as if nothing had run over from an earlier file.

    Args:
        job: The file.
        result: Its result, with its clock times.
        columns: The optional ones that its rows must have.
        as_json: Whether to give a line of JSON in place of rows.
    """
    started = result.stretches()
    if started and is_unix_time(started[0].start_s):
        started = [moved(stretch, -started[0].start_s) for stretch in started]
    outcome = Outcome(
        job.name,
        start_s=unix_s(result.start_time) if result.start_time else None,
        duration_s=result.duration_s,
        usage=result.usage,
        started=started,
        heard=joined(started),
    )
    if as_json:
        head = json.dumps({"file": job.name, "source": job.source.name}, separators=(",", ":"))
        outcome.json_line = f"{head[:-1]},{result.model_dump_json()[1:]}\n"
    else:
        outcome.rows = _rows(job, result, set(columns))
    return outcome


def optional_columns(jobs: Iterable[Job]) -> frozenset[str]:
    """Return the columns that some of the files have a value for, and so all rows must have."""
    columns: set[str] = set()
    for job in jobs:
        columns.update(name for name, value in _optional_cells(job).items() if value is not None)
        columns.update(TIME_COLUMNS if job.start else ())
    return frozenset(columns)


def joined(stretches: Iterable[Stretch]) -> list[Stretch]:
    """Join the neighbours that have one label, with the mean of their confidence over time."""
    merged: list[Stretch] = []
    for new in stretches:
        last = merged[-1] if merged else None
        if last and last.label == new.label and new.start_s - last.end_s < _TOUCH_S:
            share = (new.end_s - last.end_s) / (new.end_s - last.start_s or 1)
            confidence = last.confidence + share * (new.confidence - last.confidence)
            merged[-1] = last._replace(end_s=new.end_s, confidence=confidence)
        else:
            merged.append(new)
    return merged


def moved(stretch: Stretch, seconds: float) -> Stretch:
    """Return a stretch with later times."""
    return stretch._replace(
        start_s=round(stretch.start_s + seconds, 3), end_s=round(stretch.end_s + seconds, 3)
    )


def fault_of(error: Exception) -> str:
    """Return why a file was skipped, without its path."""
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)


def _rows(job: Job, result: Result, columns: set[str]) -> list[Row]:
    if result.start_time:
        columns.update(TIME_COLUMNS)
    origin = {"source": job.source.name, "model": result.model.reference}
    origin |= {name: value for name, value in _optional_cells(job).items() if name in columns}
    rows = []
    for row in result.rows():
        times: dict[str, datetime | None] = {name: row.pop(name, None) for name in TIME_COLUMNS}
        texts = {name: time and time_text(time) for name, time in times.items() if name in columns}
        rows.append({"file": job.name, **row, **texts, **origin})
    return rows


def _optional_cells(job: Job) -> Row:
    recorder = job.recorder
    return {
        "group": job.source.group,
        "serial": recorder and recorder.serial,
        "latitude": recorder and recorder.latitude,
        "longitude": recorder and recorder.longitude,
    }
