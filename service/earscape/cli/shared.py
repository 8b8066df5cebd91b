"""What several commands need."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar

import typer

from earscape.errors import validated

if TYPE_CHECKING:
    from earscape.engine import Engine

_T = TypeVar("_T")


def given(build: Callable[..., _T], /, **flags: object) -> _T:
    """Build settings or options from the flags that were given; the others keep their defaults."""
    return validated(build, {name: value for name, value in flags.items() if value is not None})


def open_engine(models: Path | None) -> "Engine":
    """Return an engine with the bundled models and the user's."""
    from earscape.api import Engine, Settings

    return Engine(given(Settings, models=models))


def source_at(path: Path) -> Path | BinaryIO:
    """Return a path, or standard input for `-`."""
    return sys.stdin.buffer if str(path) == "-" else path


def printable(text: str) -> str:
    """Spell out what a terminal would act on, such as an escape in a file's name."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def complain(fault: Exception | str, about: object = None) -> None:
    """Write one line to standard error."""
    if isinstance(fault, OSError) and fault.strerror:
        about, fault = about or fault.filename, fault.strerror
    typer.echo(
        printable(f"earscape: {about}: {fault}" if about else f"earscape: {fault}"), err=True
    )
