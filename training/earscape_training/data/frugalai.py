"""The parquet files of rfcx/frugalai."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from earscape.audio.arrays import Floats
from earscape.errors import EmptyAudioError, InvalidTableError, naming, needs_extra
from earscape.io.console import say
from earscape_training.data.clip import RATE_HZ, Clip, read_audio
from earscape_training.data.label_tables import CHAINSAW, NO_CHAINSAW
from earscape_training.data.naming import recording_of
from earscape_training.enums import Split

with needs_extra("train", "Reading parquet"):
    import pyarrow as pa
    from pyarrow import parquet

_LABELS = {0: CHAINSAW, 1: NO_CHAINSAW}


def read_shard(shard: Path, split: Split | None) -> Iterator[Clip]:
    """Yield a parquet file's clips, grouped by the recording that each was cut from.

    The data set has some that are empty, which are left out.

    Raises:
        EarscapeError: The file or a clip is damaged, or a label is not 0 or 1.
    """
    empty = 0
    for index, row in enumerate(_rows(shard)):
        name = f"{shard} row {index}"
        audio = row["audio"] or {}
        if row["label"] not in _LABELS or not isinstance(audio, dict):
            raise InvalidTableError(f"{name}: needs audio, and 0 (chainsaw) or 1 (environment).")
        try:
            with naming(name):
                samples = _decoded(audio)
        except EmptyAudioError:
            empty += 1
            continue
        group = recording_of(audio.get("path") or "", split) or name
        yield Clip(name, samples, _LABELS[row["label"]], group, split, rate_hz=RATE_HZ)
    if empty:
        say(f"Left out {empty} empty clips of {shard.name}.")


def _decoded(audio: dict[str, Any]) -> Floats:
    if audio.get("array") is None:
        return read_audio(audio.get("bytes") or b"")
    return read_audio(np.array(audio["array"]), audio.get("sampling_rate"))


def _rows(shard: Path) -> Iterator[dict[str, Any]]:
    try:
        file = parquet.ParquetFile(shard)
        if not {"audio", "label"} <= set(file.schema_arrow.names):
            raise InvalidTableError(f"{shard} needs the columns audio and label.")
        for batch in file.iter_batches(64, columns=["audio", "label"]):
            yield from batch.to_pylist()
    except pa.ArrowException as error:
        raise InvalidTableError(f"{shard} is not a whole parquet file.") from error
