"""Sources: the recorder or wearer that each file came from."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from earscape.batch.zones import zone_named
from earscape.errors import InvalidTableError, naming
from earscape.io.names import name_key, normalise_name
from earscape.io.tables import Table, read_table

_KEY = "folder"
_NAMES = ("name", "source", "site", "participant")
_ALIASES = {
    **dict.fromkeys(("path", "source", "serial", "recorder", "participant", "site", "name"), _KEY),
    "lat": "latitude",
    **dict.fromkeys(("lon", "lng", "long"), "longitude"),
    **dict.fromkeys(("zone", "time_zone", "tz", "recorder_timezone"), "timezone"),
    **dict.fromkeys(("clock_error", "clock_error (s)"), "clock_error_s"),
}
_USED = {"", _KEY, *_NAMES, "latitude", "longitude", "timezone", "clock_error_s", "group"}
_MOST_CLOCK_ERROR_S = 100 * 366 * 86400  # a clock that was reset is decades out


@dataclass(frozen=True)
class Source:
    """One recorder or one wearer. Those with the same name are one.

    Attributes:
        name: What its rows have in `source`.
        group: What it is compared as, such as a shift.
        latitude: In degrees north.
        longitude: In degrees east.
        zone: What its clock was set to.
        clock_error_s: How far its clock was ahead of the true time.
    """

    name: str
    group: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    zone: tzinfo | None = None
    clock_error_s: float = 0


class SourceTable:
    """A `--sources` table. A row names a folder, the start of files' names, or a serial number.

    Raises:
        InvalidTableError: A cell is wrong, or two rows name the same thing.
    """

    def __init__(self, path: Path) -> None:
        self._rows: dict[tuple[str, ...], tuple[int, Source]] = {}
        self._by_folder: dict[Path, tuple[str, ...] | None] = {}
        self._used: set[tuple[str, ...]] = set()
        with path.open("rb") as file, naming(path):
            table = read_table(file, [_KEY], _ALIASES)
            self.unused_columns = [name for name in table.columns if name not in _USED]
            for line, cells in table.records():
                key = _key(cells[_KEY])
                if not key:
                    raise InvalidTableError(f"Line {line} names no folder.")
                if key in self._rows:
                    raise InvalidTableError(f"Line {line} repeats line {self._rows[key][0]}.")
                self._rows[key] = (line, _source(table, line, cells))
            if not self._rows:
                raise InvalidTableError("The table has a header but no rows.")

    def find(self, file: Path, serial: str | None = None) -> Source | None:
        """Return a file's source: by its serial number, its name, or the nearest folder above it.

        Args:
            file: An absolute path.
            serial: From the file's metadata.
        """
        own = ((name_key(text),) for text in (serial or "", *name_starts(file.name)))
        key = next((key for key in own if key in self._rows), None) or self._above(file.parent)
        if key is None:
            return None
        self._used.add(key)
        return self._rows[key][1]

    def unused_lines(self) -> list[int]:
        """Return the lines that no file has been found under."""
        return [line for key, (line, _) in self._rows.items() if key not in self._used]

    def _above(self, folder: Path) -> tuple[str, ...] | None:
        if folder not in self._by_folder:
            parts = _key(str(folder))
            ends = range(len(parts), 0, -1)
            runs = (parts[start:end] for end in ends for start in range(end))
            self._by_folder[folder] = next((run for run in runs if run in self._rows), None)
        return self._by_folder[folder]


def name_starts(name: str) -> Iterator[str]:
    """Yield each beginning of a file's name that ends with a word, the longest first."""
    for word in reversed(list(re.finditer(r"[^\W_]+", normalise_name(name)))):
        yield word.string[: word.end()]


def folder_names(folders: Collection[Path]) -> dict[Path, str]:
    """Name each absolute folder after itself, and after those above it if two would be alike."""
    for depth in range(1, 1 + max((len(folder.parts) for folder in folders), default=0)):
        names = {
            folder: normalise_name(Path(*folder.parts[-depth:]).as_posix()) for folder in folders
        }
        if len(set(names.values())) == len(folders):
            return names
    return {folder: folder.as_posix() for folder in folders}


def _key(text: str) -> tuple[str, ...]:
    return tuple(name_key(part) for part in re.split(r"[\\/]", text) if part not in {"", ".", ".."})


def _source(table: Table, line: int, cells: Mapping[str, str]) -> Source:
    def number(column: str, limit: float) -> float | None:
        if not cells.get(column):
            return None
        if abs(value := table.number(line, column, cells[column])) > limit:
            raise InvalidTableError(f"Line {line}: {column} must be between -{limit} and {limit}.")
        return value

    latitude = number("latitude", 90)
    longitude = number("longitude", 180)
    if (latitude is None) != (longitude is None):
        raise InvalidTableError(f"Line {line} needs both latitude and longitude, or neither.")
    with naming(f"Line {line}"):
        zone = zone_named(cells["timezone"]) if cells.get("timezone") else None
    return Source(
        name=next((cells[column] for column in _NAMES if cells.get(column)), cells[_KEY]),
        group=cells.get("group") or None,
        latitude=latitude,
        longitude=longitude,
        zone=zone,
        clock_error_s=number("clock_error_s", _MOST_CLOCK_ERROR_S) or 0,
    )
