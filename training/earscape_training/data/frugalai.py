"""The parquet files of rfcx/frugalai."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from earscape.errors import EmptyAudioError, InvalidTableError, naming, needs_extra
from earscape.io.console import say
from earscape_training.data.clip import RATE_HZ, Clip, read_audio
from earscape_training.enums import Split

with needs_extra("train", "Reading parquet"):
    import pyarrow as pa
    from pyarrow import parquet

_LABELS = {0: "chainsaw", 1: "environment"}


def read_shard(shard: Path, split: Split | None) -> Iterator[Clip]:
    """Yield the clips that have sound in them; the data set has some that are empty."""
    rows = clips = 0
    for rows, row in enumerate(_rows(shard), 1):
        name, audio = f"{shard} row {rows - 1}", row["audio"] or {}
        if row["label"] not in _LABELS or not isinstance(audio, dict):
            raise InvalidTableError(f"{name}: needs audio, and 0 (chainsaw) or 1 (environment).")
        with suppress(EmptyAudioError), naming(name):
            if audio.get("array") is None:
                samples = read_audio(audio.get("bytes") or b"")
            else:
                samples = read_audio(np.array(audio["array"]), audio.get("sampling_rate"))
            clips += 1
            yield Clip(name, samples, _LABELS[row["label"]], name, split, rate_hz=RATE_HZ)
    if rows > clips:
        say(f"Left out {rows - clips} empty clips of {shard.name}.")


def _rows(shard: Path) -> Iterator[dict[str, Any]]:
    try:
        file = parquet.ParquetFile(shard)
        if not {"audio", "label"} <= set(file.schema_arrow.names):
            raise InvalidTableError(f"{shard} needs the columns audio and label.")
        for batch in file.iter_batches(64, columns=["audio", "label"]):
            yield from batch.to_pylist()
    except pa.ArrowException as error:
        raise InvalidTableError(f"{shard} is not a whole parquet file.") from error
