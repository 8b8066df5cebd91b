"""Paths to the files to analyse, each with its clock time if that is known."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from earscape.errors import InvalidOptionError
from earscape.io.folders import AUDIO_SUFFIXES, files_in

STANDARD_INPUT = "-"

_FEATURE_SUFFIXES = (".npy", ".csv", ".csv.gz", ".tsv")
_TIME_IN_A_NAME = re.compile(r"(?<!\d)(\d{8})[_T-](\d{6})(?!\d)", re.ASCII)


@dataclass(frozen=True)
class Job:
    """One file."""

    name: str  # as the user would type it
    path: Path  # absolute, since a worker may be anywhere
    place: Path  # relative, with its folder: for the files that are made from it
    start_time: datetime | None
    size: int


@dataclass(frozen=True)
class Clock:
    """How to tell when a file starts, and in which zone to say so."""

    start_time: datetime | None = None
    shown_in: tzinfo | None = None
    names_in: tzinfo = UTC

    def start_of(self, path: Path) -> datetime | None:
        """Return the given start, or else the time in a name such as `20260314_053000.WAV`."""
        start = self.start_time
        if start is None and (found := _TIME_IN_A_NAME.search(path.name)):
            with suppress(ValueError, OverflowError):  # digits that only look like a date
                start = datetime.fromisoformat("T".join(found.groups()))
                return start.replace(tzinfo=self.names_in).astimezone(
                    self.shown_in or self.names_in
                )
            return None
        return self.placed(start) if start and self.shown_in else start

    def placed(self, time: datetime) -> datetime:
        """Return a time in the zone that is shown, which is also that of a time with no offset."""
        zone = self.shown_in or self.names_in
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


def zone_named(name: str) -> tzinfo:
    """Read a zone's name, or an offset from UTC."""
    try:
        if offset := re.fullmatch(r"(?:UTC)?([+-])(\d\d?)(?::?(\d\d))?", name):
            sign, hours, minutes = offset.groups("00")
            return datetime.strptime(f"{sign}{hours:0>2}{minutes}", "%z").tzinfo or UTC
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise InvalidOptionError(
            f"There is no time zone {name!r}; give one such as Asia/Kuching, UTC or +08:00."
        ) from error


def find_jobs(
    paths: Sequence[Path], clock: Clock, *, features: bool, ours: Collection[Path]
) -> list[Job]:
    """Return the files that are named or are in the folders, without what the run itself writes."""
    suffixes = AUDIO_SUFFIXES + _FEATURE_SUFFIXES * features
    written = tuple(_absolute(path) + os.sep for path in ours)
    found: dict[str, Path] = {}
    for path in paths:
        for file in _inside(path, suffixes, written) if path.is_dir() else [path]:
            found.setdefault(_absolute(file), file)
    # One level above all the files, so that even a single recorder's folder is kept.
    root = Path(os.path.commonpath([Path(absolute).parent for absolute in found])).parent
    return [
        Job(
            str(file),
            Path(absolute),
            Path(absolute).relative_to(root),
            clock.start_of(file),
            _size(file),
        )
        for absolute, file in found.items()
    ]


def _inside(folder: Path, suffixes: tuple[str, ...], written: tuple[str, ...]) -> Iterator[Path]:
    files = [
        f for f in files_in(folder, suffixes) if not (_absolute(f) + os.sep).startswith(written)
    ]
    if not files:
        raise InvalidOptionError(f"{folder} has no recordings in it, at any depth.")
    yield from files


def _absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (resolving would lose a link's own folder and name)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # it is reported when its turn comes
        return 0
