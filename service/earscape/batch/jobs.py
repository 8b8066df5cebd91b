"""Paths to the files to analyse."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePath

from earscape.audio.blocks import AudioShape
from earscape.batch.sources import Source, folder_names
from earscape.errors import InvalidOptionError
from earscape.io.folders import describe_left_out, recordings_in
from earscape.tasks.results import Recorder

STANDARD_INPUT = "-"


@dataclass(slots=True, eq=False)
class Job:
    """One file. Its paths are text, since a run may hold a million of them.

    Attributes:
        name: As the user would type it.
        absolute: Since a worker may be anywhere.
        place: Relative, with its folder: for the files that are made from it.
        size: In bytes. It is 0 for a pipe.
        source: What recorded it.
        start: The true time of its first sample, if that is known.
        recorder: What it says of its recorder, with its source's position in place of its own.
        shape: Its length, rate and channels, if it may have to be joined to others.
    """

    name: str
    absolute: str
    place: str
    size: int
    source: Source
    start: datetime | None = None
    recorder: Recorder | None = None
    shape: AudioShape | None = None

    @property
    def path(self) -> Path:
        """Its absolute path."""
        return Path(self.absolute)

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once, and only by this process."""
        return self.name == STANDARD_INPUT or (not self.size and self.path.is_fifo())

    @property
    def duration_s(self) -> float:
        """The length that its header states, or 0 if that was not asked."""
        return self.shape.duration_s if self.shape else 0


def find_jobs(
    paths: Sequence[Path],
    *,
    features: bool = False,
    ours: Collection[Path] = (),
    notes: list[str] | None = None,
) -> list[Job]:
    """Return the files that are named or are in the folders, each with its folder for a source.

    Args:
        paths: Files and folders.
        features: Whether files of features count as recordings.
        ours: What the run itself writes, and so must not read.
        notes: Gets a sentence on the files in the folders that are no recordings.

    Raises:
        InvalidOptionError: A folder has no recordings.
    """
    written = tuple(_absolute(path) + os.sep for path in ours)
    left_out: Counter[str] = Counter()
    found: dict[str, str] = {}
    for path in paths:
        for file in _inside(path, features, written, left_out) if path.is_dir() else [path]:
            found.setdefault(_absolute(file), str(file))
    if left_out and notes is not None:
        notes.append(describe_left_out(left_out))
    folders = {text: Path(text) for text in {os.path.split(absolute)[0] for absolute in found}}
    sources = {path: Source(name) for path, name in folder_names(folders.values()).items()}
    places = places_of(folders.values())
    jobs = []
    for absolute, name in found.items():
        folder, own_name = os.path.split(absolute)
        place = places[folders[folder]] + own_name
        source = Source(name) if name == STANDARD_INPUT else sources[folders[folder]]
        jobs.append(Job(name, absolute, place, _size(absolute), source))
    return jobs


def places_of(folders: Collection[PurePath]) -> dict[PurePath, str]:
    """Return each absolute folder from the lowest one that holds them all, with a slash after.

    That one is kept, so that even a single recorder's name is. Two drives become two folders.
    """
    shared = len(os.path.commonprefix([folder.parts for folder in folders]))  # noqa: RUF071
    places = {}
    for folder in folders:
        parts = (part.strip(":\\/") for part in folder.parts[max(0, shared - 1) :])
        places[folder] = "".join(f"{part}/" for part in parts if part)
    return places


def _inside(
    folder: Path, features: bool, written: tuple[str, ...], left_out: Counter[str]
) -> Iterator[Path]:
    empty = True
    for file in recordings_in(folder, features=features, left_out=left_out):
        if not (written and (_absolute(file) + os.sep).startswith(written)):
            empty = False
            yield file
    if empty:
        others = describe_left_out(left_out)
        raise InvalidOptionError(
            f"{folder} has no recordings in it, at any depth. {others}".strip()
        )


def _absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (resolving would lose a link's own folder and name)


def _size(path: str) -> int:
    try:
        return os.stat(path).st_size  # noqa: PTH116
    except OSError:  # it is reported when its turn comes
        return 0
