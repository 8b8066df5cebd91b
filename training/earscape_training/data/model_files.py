"""The files in a model's folder that the service never opens, and that its copies should keep."""

import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earscape.errors import ModelDamagedError
from earscape.models.model import KERAS_FILE

MEMORY_FILE = "memory.npz"
CORRECTION_FILE = "correction.npz"

_COMPANIONS = (KERAS_FILE, MEMORY_FILE, CORRECTION_FILE, "credits.csv")


def companion_files(folder: Path) -> dict[str, bytes]:
    """Return, by name, what a model has for fine-tuning, adapting, exporting and giving credit."""
    paths = (folder / name for name in _COMPANIONS)
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


def read_arrays(path: Path, names: Iterable[str]) -> dict[str, NDArray[Any]]:
    """Read some arrays of an NPZ file.

    Raises:
        ModelDamagedError: It is not whole, or lacks one of them.
    """
    try:
        with np.load(path) as arrays:
            return {name: arrays[name] for name in names}
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelDamagedError(f"{path} is damaged; copy the model again.") from error
