"""A table of prompts, and the recordings that each one may fall in."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from earscape.batch.jobs import Job
from earscape.batch.prompts.times import in_zone, read_time
from earscape.batch.sources import name_starts
from earscape.errors import InvalidTableError, naming
from earscape.io.names import FileIndex, name_key
from earscape.io.tables import MissingColumnsError, Table, read_table

_ALIASES = {"participant_id": "participant", "source": "participant"}


@dataclass(frozen=True, eq=False)
class Recordings:
    """The files that some prompts share: one participant's, one file, or all of them."""

    jobs: Sequence[Job]

    @cached_property
    def dated(self) -> list[Job]:
        """Those that have a clock time."""
        return [job for job in self.jobs if job.start]

    @cached_property
    def source(self) -> str | None:
        """The name of their source, if they have only one."""
        names = {job.source.name for job in self.jobs}
        return names.pop() if len(names) == 1 else None

    @cached_property
    def starts(self) -> list[datetime]:
        """One start for each zone that their times are shown in."""
        return list({job.start.tzinfo: job.start for job in self.jobs if job.start}.values())


class Prompt(NamedTuple):
    """A row of the table. Its time is in Unix time, or else in seconds into its one recording."""

    line: int
    cells: tuple[str, ...]
    recordings: Recordings
    time_s: float
    is_clock_time: bool


class Prompts(NamedTuple):
    """A table of prompts, with what is worth saying about it."""

    columns: list[str]
    rows: list[Prompt]
    notes: list[str]


def read_prompts(path: Path, jobs: Sequence[Job]) -> Prompts:
    """Read a table with `time`, and perhaps `participant` or `file`.

    Raises:
        InvalidTableError: A row's time is unclear, or it names a file or a participant wrongly.
    """
    with path.open("rb") as file, naming(path):
        table, time_column = _table_and_time_column(file)
        columns = [column for column in table.columns if column]
        chooser = _Chooser(jobs)
        prompts = []
        for line, row in table.records():
            recordings = chooser.choose(line, row)
            when = read_time(table, line, time_column, row[time_column])
            cells = tuple(row[column] for column in columns)
            time_s = _seconds(line, when, recordings)
            prompts.append(Prompt(line, cells, recordings, time_s, isinstance(when, datetime)))
        if not prompts:
            raise InvalidTableError("The table has a header but no rows.")
        notes = [
            f"Line {line}: no folder, file or source is named after {name!r}."
            for name, line in chooser.absent.items()
        ]
        if not any(prompt.recordings.jobs for prompt in prompts):
            raise InvalidTableError(notes[0])
        spelled = [
            name for name, column in zip(table.spelled, table.columns, strict=True) if column
        ]
        return Prompts(spelled, prompts, [f"{path}: {note}" for note in notes])


class _Chooser:
    """Finds a row's recordings, in a time that does not grow with their number."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.absent: dict[str, int] = {}  # participants without a recording, and their first line
        self._jobs = jobs
        self._chosen: dict[tuple[str | None, str], Recordings] = {}

    def choose(self, line: int, row: Mapping[str, str]) -> Recordings:
        key = (participant := row.get("participant"), file := row.get("file", ""))
        if key not in self._chosen:
            jobs = self._named(line, file) if file else self._jobs
            if participant is not None and file:
                jobs = [job for job in jobs if name_key(participant) in _owners(job)]
                if not jobs:
                    raise InvalidTableError(f"Line {line}: {file!r} is not {participant!r}'s.")
            elif participant is not None:
                jobs = self._by_owner.get(name_key(participant), [])
                if not jobs:
                    self.absent[participant] = line
            self._chosen[key] = Recordings(jobs)
        return self._chosen[key]

    def _named(self, line: int, cell: str) -> list[Job]:
        if not (paths := self._index.matching(cell)):
            raise InvalidTableError(f"Line {line}: {cell!r} is not among the recordings.")
        return [self._by_path[path] for path in paths]

    @cached_property
    def _by_path(self) -> dict[Path, Job]:
        return {job.path: job for job in self._jobs}

    @cached_property
    def _index(self) -> FileIndex:
        return FileIndex(self._by_path)

    @cached_property
    def _by_owner(self) -> dict[str, list[Job]]:
        theirs = defaultdict(list)
        for job in self._jobs:
            for owner in _owners(job):
                theirs[owner].append(job)
        return theirs


def _owners(job: Job) -> Collection[str]:
    """Return the names that may stand for a file's participant."""

    def names() -> Iterator[str]:
        *folders, own_name = job.place.split("/")
        yield from (job.source.name, *folders, *Path(job.name).parts[:-1], *name_starts(own_name))

    return set(map(name_key, names()))


def _table_and_time_column(file: BinaryIO) -> tuple[Table, str]:
    for name in ("time_s", "timestamp"):
        with suppress(MissingColumnsError):
            return read_table(file, [name], _ALIASES), name
        file.seek(0)
    return read_table(file, ["time"], _ALIASES), "time"


def _seconds(line: int, when: datetime | float, recordings: Recordings) -> float:
    jobs = recordings.jobs
    if not isinstance(when, datetime):
        if len(jobs) > 1:
            raise InvalidTableError(
                f"Line {line}: a time in seconds needs one recording, and {len(jobs)} fit; "
                "name it in a file column, or give clock times."
            )
        return when
    if jobs and not recordings.dated:
        raise InvalidTableError(
            f"Line {line} has a clock time, but {jobs[0].name} has none; "
            "rename it like 20260314_053000.wav, or give --start-time."
        )
    if when.tzinfo:
        return when.timestamp()
    if len(recordings.starts) > 1:
        raise InvalidTableError(
            f"Line {line} has no offset from UTC, and its files state several; give --timezone."
        )
    zone = recordings.starts[0].tzinfo if recordings.starts else None
    return in_zone(line, when, zone or UTC).timestamp()
