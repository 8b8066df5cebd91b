"""The files in a model's folder that the service never opens, and that its copies should keep."""

from pathlib import Path

from earscape.models.model import KERAS_FILE

MEMORY_FILE = "memory.npz"
CORRECTION_FILE = "correction.npz"

_COMPANIONS = (KERAS_FILE, MEMORY_FILE, CORRECTION_FILE, "credits.csv")


def companion_files(folder: Path) -> dict[str, bytes]:
    """Return, by name, what a model has for fine-tuning, adapting, exporting and giving credit."""
    paths = (folder / name for name in _COMPANIONS)
    return {path.name: path.read_bytes() for path in paths if path.is_file()}
