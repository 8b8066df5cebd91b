"""Files of features: tables, and NumPy's NPY."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from earscape.audio.limits import Limits
from earscape.errors import FeatureMismatchError, InvalidTableError
from earscape.features.frames import Frames, regular_times
from earscape.features.kinds import NamedFeatures
from earscape.io.tables import GZIP_MAGIC, MissingColumnsError, read_table

TIME_COLUMN = "frameTime"
MASK_COLUMN = "foreground"

_BATCH_VALUES = 1 << 18
_LARGEST_VALUE = 1e30  # leaves room for arithmetic in float32


def holds_features(file: BinaryIO) -> bool:
    """Tell features from audio: they are NPY, gzip or text."""
    start = file.read(1024)
    file.seek(0)
    if start.startswith((npy.MAGIC_PREFIX, GZIP_MAGIC, b"\xff\xfe")):
        return True
    return bool(start) and not re.search(rb"[\x00-\x08\x0e-\x1f]|^#!AMR", start)


def is_npy(file: BinaryIO) -> bool:
    """Tell NPY from a table."""
    start = file.read(len(npy.MAGIC_PREFIX))
    file.seek(0)
    return start == npy.MAGIC_PREFIX


@dataclass(frozen=True)
class _Source:
    """Batches of (rows, `names`), each with the line or row that its rows came from."""

    names: list[str]
    unit: str
    batches: Iterator[tuple[Sequence[int], NDArray[np.float64]]]


def read_features(
    file: BinaryIO, features: NamedFeatures, limits: Limits, mask_column: str | None = None
) -> Iterator[Frames]:
    """Yield a file's frames, once they are known to be the features that a model takes."""
    mask = mask_column or MASK_COLUMN
    required = [*features.columns, *([mask] if mask_column else [])]
    optional = [TIME_COLUMN, *([] if mask_column else [mask])]
    try:
        source = (_from_npy if is_npy(file) else _from_table)(file, required, optional)
    except MissingColumnsError as error:
        raise FeatureMismatchError(
            f"These are not the model's features: they lack {error.names}. "
            "/v1/models lists the columns that each model takes."
        ) from error
    count, last_s = 0, -np.inf
    for places, rows in source.batches:
        column = dict(zip(source.names, rows.T, strict=True))
        times_s = column.get(TIME_COLUMN, regular_times(count, len(rows), features.frame_hop_s))
        foreground = column.get(mask)
        faults = {
            "a value is not a finite number": ~(np.abs(rows) < _LARGEST_VALUE).all(axis=1),
            f"{TIME_COLUMN} does not rise; send one recording at a time, with times in full": (
                np.diff(times_s, prepend=last_s) <= 0
            ),
            f"{mask} must be between 0 and 1": foreground is not None
            and abs(foreground - 0.5) > 0.5,
        }
        for fault, where in faults.items():
            if np.any(where):
                raise InvalidTableError(f"{source.unit} {places[int(np.argmax(where))]}: {fault}.")
        if not count:
            _check_step(times_s, features.frame_hop_s)
        count, last_s = count + len(rows), times_s[-1]
        limits.check_duration(count * features.frame_hop_s)
        values = rows[:, : features.width].astype(np.float32)
        speaking = None if foreground is None else foreground.astype("f4")
        yield Frames(values, times_s, features.silent(values), speaking)


def write_table(file: BinaryIO, columns: Sequence[str], stream: Iterable[Frames]) -> None:
    """Write frames as CSV, with the nine digits that bring a float32 back exactly."""
    file.write(",".join([TIME_COLUMN, *columns]).encode() + b"\n")
    row = "%.3f" + ",%.9g" * len(columns) + "\n"
    for frames in stream:
        cells = np.column_stack([frames.times_s, frames.values])
        file.write((row * len(frames) % tuple(cells.ravel().tolist())).encode())


def write_npy(file: BinaryIO, columns: Sequence[str], stream: Iterable[Frames]) -> None:
    """Write frames as (frames, columns) of float32. The file must be seekable."""
    header = {"descr": "<f4", "fortran_order": False, "shape": (0, len(columns))}
    npy.write_array_header_1_0(file, header)  # NumPy leaves room in it for the shape to grow
    count = 0
    for frames in stream:
        file.write(frames.values.astype("<f4").tobytes())
        count += len(frames)
    file.seek(0)
    npy.write_array_header_1_0(file, header | {"shape": (count, len(columns))})


def _check_step(times_s: NDArray[np.float64], frame_hop_s: float) -> None:
    step_s = np.median(np.diff(times_s)) if len(times_s) > 1 else frame_hop_s
    if abs(step_s / frame_hop_s - 1) > 0.2:
        raise FeatureMismatchError(
            f"{TIME_COLUMN} rises by {step_s:.6g} a frame, but the model takes a frame every "
            f"{frame_hop_s} s; give it in seconds, at that rate."
        )


def _from_table(file: BinaryIO, required: list[str], optional: list[str]) -> _Source:
    table = read_table(file, required)
    names = [*required, *(name for name in optional if name.lower() in table.columns)]
    return _Source(names, "Line", table.numbers(names))


def _from_npy(file: BinaryIO, required: list[str], optional: list[str]) -> _Source:
    shape, by_column, dtype = npy_header(file)
    if dtype.names and len(shape) == 1:  # records: a table with named fields
        fields = {name.lower(): name for name in dtype.names if dtype[name].kind in "fiub"}
        if missing := [name for name in required if name.lower() not in fields]:
            raise MissingColumnsError(missing)
        names, width = [*required, *(name for name in optional if name.lower() in fields)], 1
    elif dtype.kind in "fiu" and shape[1:] == (len(required),):
        names, width = required, len(required)
    else:
        raise FeatureMismatchError(
            f"The array is {dtype.name} of shape {shape}, but the model takes numbers of shape "
            f"(frames, {len(required)}): {', '.join(required[:4])} and so on."
        )
    start = file.tell()
    if file.seek(0, io.SEEK_END) < start + shape[0] * width * dtype.itemsize:
        raise InvalidTableError("The NPY file is cut off; copy it again.")

    def read(first: int, count: int) -> NDArray[Any]:
        file.seek(start + first * dtype.itemsize)
        return np.frombuffer(file.read(count * dtype.itemsize), dtype)

    def batches() -> Iterator[tuple[Sequence[int], NDArray[np.float64]]]:
        step = 1 + _BATCH_VALUES * 4 // (width * dtype.itemsize)
        for first in range(0, shape[0], step):
            count = min(step, shape[0] - first)
            if dtype.names:
                records = read(first, count)
                rows = np.column_stack([records[fields[name.lower()]] for name in names])
            elif by_column:  # as pandas gives it
                rows = np.column_stack([read(k * shape[0] + first, count) for k in range(width)])
            else:
                rows = read(first * width, count * width).reshape(count, width)
            with np.errstate(invalid="ignore"):
                doubles = rows.astype(np.float64)
            yield range(first, first + count), doubles

    return _Source(names, "Row", batches())


def npy_header(file: BinaryIO) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Return an NPY file's shape, whether it is stored column by column, and its type."""
    try:
        major, _ = npy.read_magic(file)
        shape, by_column, dtype = (
            npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
        )(file)
    except (ValueError, SyntaxError, TypeError, TokenError) as error:
        raise InvalidTableError("The NPY file's header is damaged; save it again.") from error
    if dtype.hasobject:
        raise InvalidTableError("The NPY file holds Python objects; save an array of numbers.")
    return shape, by_column, dtype
