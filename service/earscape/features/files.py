"""A file of features as the frames that a model takes."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from earscape.audio.limits import Limits
from earscape.errors import FeatureMismatchError, InvalidTableError, naming
from earscape.features.descriptors import DescriptorSettings
from earscape.features.frames import Frames, regular_times
from earscape.features.kinds import ExternalFeatures, NamedFeatures
from earscape.io.feature_files import (
    MASK_COLUMN,
    TIME_COLUMN,
    Columns,
    holds_features,
    read_columns,
)
from earscape.io.masks import mask_beside
from earscape.io.numbers import Batch, open_npy
from earscape.io.safe_text import printable
from earscape.io.tables import MissingColumnsError, read_table

_LARGEST_VALUE = 1e30  # leaves room for arithmetic in float32
_SAMPLED_FILES = 100
_NOT_AN_INPUT = re.compile(
    r"|name|unnamed: \d+|(frame)?(index|time)|time_?stamp|isturn|foreground|fg_prediction",
    re.IGNORECASE,
)


def read_features(
    file: BinaryIO, features: NamedFeatures, limits: Limits, mask_column: str | None = None
) -> Iterator[Frames]:
    """Yield a file's frames.

    Args:
        file: A table or an NPY file.
        features: What the model takes.
        limits: What the recording must keep to.
        mask_column: The column that says when the wearer speaks. The default is `foreground` if
            the file has it, and otherwise the mask that TILES keeps in a file of its own.

    Raises:
        FeatureMismatchError: These are not the model's features, or not at its rate.
        InvalidTableError: The file is damaged.
        LimitExceededError: It is too long.
    """
    mask_name = mask_column or MASK_COLUMN
    columns = _open(file, features, mask_column)
    mask_file = None if mask_name in columns.names else mask_beside(file)
    count = 0
    last_s = -np.inf
    for batch in columns.batches:
        inputs = batch.rows[:, : features.width]
        if isinstance(features, ExternalFeatures) and features.fill:
            np.copyto(inputs, features.fill, where=np.isnan(inputs))
        _check(columns, batch, mask_name, last_s)
        values = inputs.astype(np.float32)
        column = dict(zip(columns.names, batch.rows.T, strict=True))
        times_s = column.get(TIME_COLUMN, regular_times(count, len(values), features.frame_hop_s))
        if not count:
            _check_rate(times_s, features.frame_hop_s)
        count += len(values)
        last_s = times_s[-1]
        limits.check_duration(count * features.frame_hop_s)
        mask = mask_file.take(len(values)) if mask_file else column.get(mask_name)
        foreground = None if mask is None else mask.astype(np.float32)
        yield Frames(values, times_s, features.silent(values), foreground)


def features_of(files: Sequence[Path]) -> NamedFeatures:
    """Tell a study's features: our own for audio, or else the columns of its first file.

    Columns that count frames or time are no features, nor are those that every badge lacks.
    Each of the others gets its mean over the starts of up to 100 files, to fill empty cells.

    Raises:
        EarscapeError: A file cannot be read, or lacks the first one's columns.
    """
    ours = DescriptorSettings()
    with files[0].open("rb") as file, naming(files[0]):
        names = _column_names(file, ours) if holds_features(file) else ours.columns
    names = tuple(name for name in names if not _NOT_AN_INPUT.fullmatch(name))
    if names == ours.columns:
        return ours
    sums = np.zeros(len(names))
    counts = np.zeros(len(names))
    for path in files[:: 1 + len(files) // _SAMPLED_FILES]:
        with path.open("rb") as file, naming(path):
            if batch := next(read_columns(file, names).batches, None):
                sums += np.nan_to_num(batch.rows, posinf=0, neginf=0).sum(axis=0)
                counts += np.isfinite(batch.rows).sum(axis=0)
    if not counts.any():
        raise InvalidTableError(f"{files[0]} has no features in it.")
    kept = np.flatnonzero(counts)
    means = (sums[kept] / counts[kept]).astype(np.float32)
    return ExternalFeatures(columns=tuple(names[n] for n in kept), fill=tuple(means.tolist()))


def _column_names(file: BinaryIO, ours: DescriptorSettings) -> Sequence[str]:
    if array := open_npy(file):
        width = array.shape[-1] if array.shape else 0
        if array.fields:
            return array.fields
        return ours.columns if width == ours.width else [f"column_{n}" for n in range(width)]
    with suppress(MissingColumnsError):
        return read_table(file, ["frameIndex"]).spelled
    file.seek(0)
    return read_table(file, [TIME_COLUMN]).spelled


def _open(file: BinaryIO, features: NamedFeatures, mask_column: str | None) -> Columns:
    try:
        if mask_column:
            return read_columns(file, [*features.columns, mask_column], [TIME_COLUMN])
        return read_columns(file, features.columns, [TIME_COLUMN, MASK_COLUMN])
    except MissingColumnsError as error:
        raise FeatureMismatchError(
            f"These are not the model's features: they lack {error.names}. "
            "/v1/models lists the columns that each model takes."
        ) from error


def _check(columns: Columns, batch: Batch, mask_name: str, last_s: float) -> None:
    """Refuse the first row that has a bad value, time or mask."""

    def refuse_any(wrong: NDArray[np.bool_], name: str, fault: str) -> None:
        if wrong.any():
            place = batch.places[int(wrong.argmax())]
            raise InvalidTableError(f"{columns.unit} {place}: {printable(name)} {fault}.")

    finite = np.abs(batch.rows) < _LARGEST_VALUE
    if not finite.all():
        _, index = np.argwhere(~finite)[0]
        refuse_any(~finite[:, index], columns.names[index], "is empty or not a finite number")
    for name, values in zip(columns.names, batch.rows.T, strict=True):
        if name == TIME_COLUMN:
            fault = "does not rise; send one recording at a time, with times in full"
            refuse_any(np.diff(values, prepend=last_s) <= 0, name, fault)
        elif name == mask_name:
            refuse_any((values < 0) | (values > 1), name, "must be between 0 and 1")


def _check_rate(times_s: NDArray[np.float64], frame_hop_s: float) -> None:
    step_s = np.median(np.diff(times_s)) if len(times_s) > 1 else frame_hop_s
    if abs(step_s / frame_hop_s - 1) > 0.2:
        raise FeatureMismatchError(
            f"{TIME_COLUMN} rises by {step_s:.6g} a frame, but the model takes a frame every "
            f"{frame_hop_s} s; give it in seconds, at that rate."
        )
