"""Where results go."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from earscape.errors import InvalidOptionError


@contextmanager
def destination(path: Path | None) -> Iterator[TextIO]:
    """Give standard output, or a new file."""
    if path is None:
        yield sys.stdout
        return
    _refuse_to_replace(path)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield file


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Give a new file that gets its name only once it is complete."""
    _refuse_to_replace(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _refuse_to_replace(path: Path) -> None:
    if path.is_file() and path.stat().st_size:
        raise InvalidOptionError(f"{path} already exists; remove it, or choose another --output.")
