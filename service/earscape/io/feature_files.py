"""Read and write files of features: tables, and NumPy's NPY."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO, Protocol

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from earscape.errors import FeatureMismatchError
from earscape.io.lines import GZIP_MAGIC
from earscape.io.numbers import Batch, NpyFile, open_npy, table_batches
from earscape.io.safe_text import printable
from earscape.io.tables import MissingColumnsError, read_table

TIME_COLUMN = "frameTime"
MASK_COLUMN = "foreground"

_SNIFFED_BYTES = 1024
_UTF_16_MARK = b"\xff\xfe"


class Timed(Protocol):
    """Frames to write."""

    @property
    def values(self) -> NDArray[np.float32]:
        """(frames, columns)."""

    @property
    def times_s(self) -> NDArray[np.float64]:
        """(frames,)."""


@dataclass(frozen=True)
class Columns:
    """The columns that were found in a file, and their rows."""

    names: list[str]
    unit: str  # what a batch's places count
    batches: Iterator[Batch]


def holds_features(file: BinaryIO) -> bool:
    """Tell features from audio, gzipped or not: they are NPY or text."""
    start = file.read(_SNIFFED_BYTES)
    file.seek(0)
    if start.startswith(GZIP_MAGIC):
        unzipped = b""
        with suppress(zlib.error):
            unzipped = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start, _SNIFFED_BYTES)
        if not unzipped:
            return True  # so that the table reader reports the damage
        start = unzipped
    if start.startswith((npy.MAGIC_PREFIX, _UTF_16_MARK)):
        return True
    # An escape is let through, so that a table with one in its header is still a table.
    return bool(start) and not re.search(
        rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]|^#!AMR|^#!SILK|^NIST_1A", start
    )


def read_columns(file: BinaryIO, required: Sequence[str], optional: Sequence[str] = ()) -> Columns:
    """Open a table or an NPY file for some of its columns, named in any letter case.

    Args:
        file: A seekable file. A plain array has no names, and must hold just the `required`.
        required: The columns that come first in each batch.
        optional: Those that follow, if the file has them.

    Raises:
        MissingColumnsError: A required column is absent.
        FeatureMismatchError: A plain array has another shape.
        InvalidTableError: The file is damaged.
    """
    if array := open_npy(file):
        return _columns_of_array(array, required, optional)
    table = read_table(file, required, {name.lower(): name.lower() for name in optional})
    names = [*required, *(name for name in optional if name.lower() in table.columns)]
    return Columns(names, "Line", table_batches(table, names))


def write_table(file: BinaryIO, columns: Sequence[str], stream: Iterable[Timed]) -> None:
    """Write frames as CSV, with the nine digits that bring a float32 back exactly."""
    file.write(",".join([TIME_COLUMN, *columns]).encode() + b"\n")
    row = "%.3f" + ",%.9g" * len(columns) + "\n"
    for frames in stream:
        cells = np.column_stack([frames.times_s, frames.values])
        file.write((row * len(cells) % tuple(cells.ravel().tolist())).encode())


def write_npy(file: BinaryIO, columns: Sequence[str], stream: Iterable[Timed]) -> None:
    """Write frames as (frames, columns) of float32. The file must be seekable."""
    header = {"descr": "<f4", "fortran_order": False, "shape": (0, len(columns))}
    npy.write_array_header_1_0(file, header)  # NumPy leaves room in it for the shape to grow
    count = 0
    for frames in stream:
        file.write(frames.values.astype("<f4").tobytes())
        count += len(frames.values)
    file.seek(0)
    npy.write_array_header_1_0(file, header | {"shape": (count, len(columns))})


def _columns_of_array(array: NpyFile, required: Sequence[str], optional: Sequence[str]) -> Columns:
    if fields := {name.lower(): name for name in array.fields}:
        if missing := [name for name in required if name.lower() not in fields]:
            raise MissingColumnsError(missing)
        names = [*required, *(name for name in optional if name.lower() in fields)]
        return Columns(names, "Row", array.batches([fields[name.lower()] for name in names]))
    width = array.shape[1:] or (1,)
    if array.dtype.kind in "fiub" and array.shape and width == (len(required),):
        return Columns(list(required), "Row", array.batches())
    raise FeatureMismatchError(
        f"The array is {array.dtype.name} of shape {array.shape}, but the model takes numbers of "
        f"shape (frames, {len(required)}): {printable(', '.join(required[:4]))} and so on."
    )
