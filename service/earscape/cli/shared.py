"""What several commands need."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar

import typer

from earscape.errors import InvalidOptionError, validated
from earscape.io.safe_text import printable

if TYPE_CHECKING:
    from earscape.audio.arrays import Floats
    from earscape.engine import Engine

_T = TypeVar("_T")


def given(build: Callable[..., _T], /, **flags: object) -> _T:
    """Build settings or options from the flags that were given; the others keep their defaults."""
    return validated(build, {name: value for name, value in flags.items() if value is not None})


def open_engine(models: Path | None) -> "Engine":
    """Return an engine with the bundled models and the user's."""
    from earscape.api import Engine, Settings

    return Engine(given(Settings, models=models))


def need_tensorflow(job: str) -> None:
    """Refuse a job that needs the train extra, without the seconds that importing it takes."""
    if find_spec("tensorflow") is None:
        raise InvalidOptionError(f'{job} needs TensorFlow: in a checkout, pip install ".[train]".')


def source_at(path: Path) -> Path | BinaryIO:
    """Return a path, or standard input for `-`."""
    return sys.stdin.buffer if str(path) == "-" else path


def some_sounds(path: Path | None) -> list["Floats"]:
    """Return pieces of about 10 s from a file, or from all over a folder."""
    if path is None:
        return []
    from earscape_training.data.sampling import sample_sounds

    return sample_sounds(path)


def announce_model(folder: Path) -> None:
    """Print a new model's folder, and say so if it has not become its name's default."""
    typer.echo(folder)
    advise_promotion(folder)


def advise_promotion(folder: Path) -> None:
    """Say how to use a new model, if it has not become its name's default."""
    from earscape.models.store import promotion_advice

    if advice := promotion_advice(folder):
        complain(advice)


def complain(fault: Exception | str, about: object = None) -> None:
    """Write one line to standard error, and one more for each note on the fault."""
    if isinstance(fault, OSError) and fault.strerror:
        about, fault = about or fault.filename, fault.strerror
    typer.echo(
        printable(f"earscape: {about}: {fault}" if about else f"earscape: {fault}"), err=True
    )
    for note in getattr(fault, "__notes__", ()):
        typer.echo(f"  {printable(note)}", err=True)
