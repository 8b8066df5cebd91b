"""New files and folders, which never replace what a user has."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from earscape.errors import InvalidOptionError


@contextmanager
def atomic_file(path: Path, *, again: bool = False) -> Iterator[BinaryIO]:
    """Give a file that gets its name only once it is complete. It is new, unless made `again`."""
    if not again:
        refuse_to_replace(path)
    draft = _draft_of(path)
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Give a new folder that gets its name only once it is complete."""
    refuse_full_folder(path)
    draft = _draft_of(path.resolve())
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.replace(path.resolve())
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def refuse_to_replace(path: Path) -> None:
    """Refuse, before any work is done, a file that has something in it or that cannot be made."""
    if path.is_dir() or (path.is_file() and path.stat().st_size):
        raise _exists(path)
    path.parent.stat()


def refuse_full_folder(path: Path) -> None:
    """Refuse a folder that has anything in it."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise _exists(path)


def _exists(path: Path) -> InvalidOptionError:
    return InvalidOptionError(f"{path} already exists; remove it, or choose another name.")


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}")
