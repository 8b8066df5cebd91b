"""For studies that survey people during the day: the scenes before each prompt."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO
from warnings import catch_warnings

from earscape.batch.jobs import Clock, Job
from earscape.batch.work import Outcome
from earscape.errors import InvalidTableError, naming
from earscape.io.console import say
from earscape.io.tables import MissingColumnsError, Table, read_table
from earscape.tasks.results import Row, Stretch
from earscape.tasks.summary import Tally

# One recorder's files can overlap a little, since their names are to the second.
_MOST_OVERLAP_S = 2
_SPREADSHEET_DAYS = range(40_000, 55_000)  # 2009 to 2050


@dataclass(frozen=True)
class Prompt:
    """A row of the table, and where in each of its recordings it falls."""

    line: int
    cells: Row
    offsets_s: dict[str, float]  # by the recording's name


def read_prompts(path: Path, jobs: Sequence[Job], clock: Clock) -> list[Prompt]:
    """Read a table with `time`, and perhaps `participant` or `file`."""
    with path.open("rb") as file, naming(path):
        table, time = _table_and_time_column(file)
        if not (rows := list(table.records())):
            raise InvalidTableError("The table has a header but no rows.")
        people = {row["participant"] for _, row in rows if "participant" in row}
        theirs = {name: [job for job in jobs if _is_of(job, name)] for name in people}
        if len(people) == 1 and not any(theirs.values()):  # one person's table and recordings
            theirs = {name: list(jobs) for name in people}
        if absent := sorted(name for name in people if not theirs[name]):
            say(f"No folder or file is named after {', '.join(map(repr, absent))}.")
        prompts = []
        for line, row in rows:
            chosen = theirs[row["participant"]] if people else jobs
            if name := row.get("file"):
                chosen = [
                    j for j in chosen if j.path.as_posix().endswith(f"/{Path(name).as_posix()}")
                ]
            cells = {
                spelled: row[column]
                for spelled, column in zip(table.spelled, table.columns, strict=True)
                if column
            }
            prompts.append(
                Prompt(
                    line,
                    cells,
                    _offsets_s(_when(table, line, time, row, clock), line, chosen, clock),
                )
            )
        return prompts


def prompt_rows(
    prompts: Sequence[Prompt], outcomes: Sequence[Outcome], before_s: float, labels: Sequence[str]
) -> Iterator[Row]:
    """Yield each prompt's own cells, and the time under each label before it."""
    stretches = {outcome.name: outcome.stretches for outcome in outcomes}
    for prompt in prompts:
        tally, reached_s = Tally(), -before_s
        for start_s, end_s, label, *_ in sorted(
            _before(prompt, stretches, before_s), key=lambda s: s[0]
        ):
            if start_s < reached_s - _MOST_OVERLAP_S:
                raise InvalidTableError(
                    f"Line {prompt.line} of the prompts falls in several recordings at once; add "
                    "a participant column, with the name of each one's folder."
                )
            tally.add(label, max(0, end_s - max(start_s, reached_s)))
            reached_s = max(reached_s, end_s)
        seconds = tally.seconds_by_label
        found = {
            "scene": next(iter(seconds), None),
            "coverage": round(sum(seconds.values()) / before_s, 3),
            "changes": tally.changes if seconds else None,
            **{f"{label}_s": seconds.get(label, 0.0) if seconds else None for label in labels},
        }
        # A survey may well have a column of its own with one of these names.
        yield prompt.cells | {f"heard_{k}" if k in prompt.cells else k: v for k, v in found.items()}


def _before(
    prompt: Prompt, stretches: dict[str, list[Stretch]], before_s: float
) -> Iterator[Stretch]:
    """Yield what was heard before a prompt, with times counted from it."""
    for name, at_s in prompt.offsets_s.items():
        if (theirs := stretches.get(name)) and 0 < at_s < theirs[-1].end_s + before_s:
            for stretch in theirs:
                start_s, end_s = (
                    max(-before_s, stretch.start_s - at_s),
                    min(0, stretch.end_s - at_s),
                )
                if start_s < end_s:
                    yield stretch._replace(start_s=start_s, end_s=end_s)


def _is_of(job: Job, participant: str) -> bool:
    """Whether a folder above the recording has that name, or its own name begins with it."""
    own = re.match(rf"{re.escape(participant)}(?![^\W_])", job.path.name, re.IGNORECASE)
    folders = (name.lower() for name in (*job.place.parts[:-1], *Path(job.name).parts[:-1]))
    return bool(participant) and (bool(own) or participant.lower() in folders)


def _table_and_time_column(file: BinaryIO) -> tuple[Table, str]:
    for name in ("time_s", "timestamp"):
        with suppress(MissingColumnsError):
            return read_table(file, [name]), name
        file.seek(0)
    return read_table(file, ["time"]), "time"


def _when(table: Table, line: int, column: str, row: Row, clock: Clock) -> datetime | float:
    if column != "time_s" and not re.fullmatch(r"\d{1,7}([.,]\d*)?", row[column]):
        return _clock_time(line, row[column], clock)
    seconds = table.number(line, column, row[column])
    if column != "time_s" and int(seconds) in _SPREADSHEET_DAYS:
        raise InvalidTableError(
            f"Line {line}: {row[column]} may be a date that a spreadsheet saved as a number; "
            "save it as text, or name the column time_s if it is in seconds."
        )
    return seconds


def _offsets_s(
    when: datetime | float, line: int, jobs: Sequence[Job], clock: Clock
) -> dict[str, float]:
    if not isinstance(when, datetime):
        if len(jobs) != 1:
            raise InvalidTableError(
                f"Line {line}: a time in seconds needs one recording, and {len(jobs)} fit; "
                "name it in a file column, or give clock times."
            )
        return {jobs[0].name: when}
    at = when.timestamp()
    if undated := next((job for job in jobs if not job.start_time), None):
        raise InvalidTableError(
            f"Line {line} has a clock time, but the name of {undated.name} has none; "
            "rename it like 20260314_053000.wav, or give --start-time."
        )
    return {j.name: at - clock.placed(j.start_time).timestamp() for j in jobs if j.start_time}


def _clock_time(line: int, cell: str, clock: Clock) -> datetime:
    """Read a time in any spelling, if it says the same whatever is assumed."""
    from dateutil.parser import UnknownTimezoneWarning, parse  # noqa: PLC0415 (few runs need it)

    year_first = bool(re.match(r"\d{4}", cell))
    with (
        suppress(ValueError, OverflowError, UnknownTimezoneWarning),
        catch_warnings(action="error"),
    ):
        one = parse(cell, default=datetime(2001, 1, 1, 0))  # noqa: DTZ001
        other = parse(cell, default=datetime(2002, 2, 2, 1), dayfirst=not year_first)  # noqa: DTZ001
        # dateutil reads the offset in UTC+8 as POSIX does, which is the wrong way round.
        if one == other and not re.search("(UTC|GMT)[+-]", cell):
            return clock.placed(one)
    raise InvalidTableError(
        f"Line {line}: time is {cell[:40]!r}, which is not one clear date and time; "
        "write it like 2026-03-14 09:05:00, or in seconds."
    )
