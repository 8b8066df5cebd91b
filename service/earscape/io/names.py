"""Names as people mean them, and the files that a table's cells name."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

from earscape.errors import InvalidTableError
from earscape.io.safe_text import FORMULA_STARTS

_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")


def normalise_name(text: str) -> str:
    """Return text in NFC, with plain spaces, nothing invisible, and no space at either end."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", _ODD_SPACE.sub(" ", text)))
    return text.replace("\0", "").strip()


def name_key(text: str) -> str:
    """Return a key that is equal for all spellings of a name, letter case included."""
    return normalise_name(text).casefold()


class FileFinder:
    """Find files on disk by a table's cells, in any Unicode form, slashes or letter case.

    Each folder is listed once at most, so use one finder for a whole table.

    Args:
        folder: The table's folder. What is not found there is sought in the working folder,
            where the paths in our own output start.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, cell: str) -> Path:
        """Return the file or folder that a cell names or, if there is none, where it should be.

        Raises:
            InvalidTableError: Several files fit, and none is spelled as the cell is.
        """
        parts = _parts(cell)
        expected = self._folder / cell.replace("\\", "/")
        if os.path.exists(expected):  # noqa: PTH110 (Path.exists raises for a name too long)
            return expected
        if PureWindowsPath(cell).anchor:
            # It may be another machine's path, for a folder that was copied with its table.
            tails = [(self._folder, parts[first:]) for first in range(len(parts))]
            searches = [(Path(Path(cell).anchor or "/"), parts), *tails]
        else:
            searches = [(self._folder, parts), (Path(), parts)]
        for start, names in searches:
            if found := _best_spelled(self._descend(start, names), names):
                if len(found) > 1:
                    raise InvalidTableError(f"{cell!r} could be {found[0]} or {found[1]}.")
                return found[0]
        return expected

    def _descend(self, start: Path, names: Sequence[str]) -> list[Path]:
        found = [start]
        for name in names:
            found = [path / entry for path in found for entry in self._entries(path, name)]
        return found

    def _entries(self, folder: Path, name: str) -> list[str]:
        if name == "..":
            return [name]
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            if os.path.isdir(folder) and os.access(folder, os.R_OK):  # noqa: PTH112
                for entry in sorted(folder.iterdir()):
                    self._listings[folder][name_key(entry.name)].append(entry.name)
        return self._listings[folder].get(name_key(name), [])


class FileIndex:
    """Find files among a known list by the end of their paths, in any spelling."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for file in files:
            keys = tuple(map(name_key, _parts(str(file))))
            for first in range(len(keys)):
                self._by_ending[keys[first:]].append(file)

    def matching(self, cell: str) -> list[Path]:
        """Return the files whose paths end as a cell does, in its letter case if any do."""
        parts = _parts(cell)
        return _best_spelled(self._by_ending.get(tuple(map(name_key, parts)), []), parts)


def _parts(cell: str) -> list[str]:
    if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS):
        cell = cell[1:]  # `as_cell` put it there
    return [normalise_name(part) for part in re.split(r"[\\/]", cell) if part not in {"", "."}]


def _best_spelled(paths: list[Path], parts: Sequence[str]) -> list[Path]:
    if len(paths) < 2:
        return paths
    return [path for path in paths if _parts(str(path))[-len(parts) :] == parts] or paths
