"""Masks of the wearer's voice that are kept apart from their features, as TILES keeps them."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from earscape.errors import InvalidTableError, naming
from earscape.io.feature_files import read_columns
from earscape.io.folders import MASK_FOLDERS

_FEATURE_FOLDER = "raw-features"
_COLUMN = "fg_prediction"
_THRESHOLD = 0.5  # as the study's own scripts have it
_MOST_FRAMES_SHORT = 100  # a detector needs context, and may leave out the last frames


class MaskFile:
    """A probability that the wearer speaks for each row of a file of features."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._batches = self._read()
        self._held = np.empty(0, np.bool_)
        self._frames_short = 0

    def take(self, count: int) -> NDArray[np.bool_]:
        """Return whether the wearer speaks in each of the next frames.

        Raises:
            InvalidTableError: The mask is damaged, or ends long before its features.
        """
        while len(self._held) < count and (batch := next(self._batches, None)) is not None:
            self._held = np.concatenate([self._held, batch])
        taken, self._held = np.split(self._held, [count])
        self._frames_short += count - len(taken)
        if self._frames_short > _MOST_FRAMES_SHORT:
            raise InvalidTableError(f"The mask {self._path} has fewer rows than its features.")
        return np.pad(taken, (0, count - len(taken)))

    def _read(self) -> Iterator[NDArray[np.bool_]]:
        with self._path.open("rb") as file, naming(self._path):
            for batch in read_columns(file, [_COLUMN]).batches:
                yield batch.rows[:, 0] > _THRESHOLD


def mask_beside(file: BinaryIO) -> MaskFile | None:
    """Find the mask of `raw-features/P/T.csv.gz` in `fg-predictions[-csv]/P`, if it has one."""
    name = getattr(file, "name", None)  # an upload has none
    if not isinstance(name, str):
        return None
    path = Path(name).absolute()
    root = next((folder for folder in path.parents if folder.name == _FEATURE_FOLDER), None)
    if root is None:
        return None
    stem = Path(path.name.removesuffix(".gz")).stem
    candidates = (
        root.with_name(folder) / path.parent.relative_to(root) / f"{stem}{suffix}"
        for folder in MASK_FOLDERS
        for suffix in (".npy", ".csv.gz", ".csv")
    )
    return next((MaskFile(mask) for mask in candidates if mask.is_file()), None)
