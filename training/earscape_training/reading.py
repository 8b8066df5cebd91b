"""Data sets on disk to recordings. Rows and files that are held out for testing stay shut."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from earscape.arrays import Floats
from earscape.audio.limits import Limits
from earscape.audio.mono import MonoStream
from earscape.audio.source import Audio, read_blocks
from earscape.errors import EarscapeError, EmptyAudioError, InvalidTableError, naming
from earscape.options import Options
from earscape.tables import read_table
from earscape_training.corpus import Recording
from earscape_training.fitting import console
from earscape_training.sound.effects import RATE_HZ

_HELD_OUT = {"test", "testing", "val", "valid", "validation"}
_DETAILS = ("place", "note", "origin", "licence")
_FRUGALAI_LABELS = {0: "chainsaw", 1: "environment"}


def read_corpus(path: Path) -> list[Recording]:
    """Read a label table, a folder that has one, or the parquet files of rfcx/frugalai."""
    console.print("Reading the recordings.")
    if path.suffix == ".parquet":
        return list(_read_frugalai(path))
    if path.is_dir() and not _tables_in(path):
        shards = [
            shard
            for shard in sorted(path.rglob("*.parquet"))
            if _HELD_OUT.isdisjoint(re.split(r"[\W_]+", str(shard.relative_to(path)).lower()))
        ]
        if shards:
            return [recording for shard in shards for recording in _read_frugalai(shard)]
    return _read_listed(find_table(path))


def find_table(path: Path) -> Path:
    """Return a table, or a folder's `clips.csv`, `labels.csv` or only table."""
    if not path.is_dir():
        return path
    tables = _tables_in(path)
    usual = [table for table in tables if table.name in {"clips.csv", "labels.csv"}]
    if len(usual or tables) != 1:
        raise InvalidTableError(f"{path} has {len(tables)} tables; name the one with the labels.")
    return (usual or tables)[0]


def read_audio(audio: Audio, rate_hz: int | None = None) -> Floats:
    """Read a whole file, or an array at `rate_hz`, the way that the service does."""
    mono = MonoStream(RATE_HZ, Limits())
    blocks = read_blocks(audio, Options(sample_rate=rate_hz), Limits())
    return np.concatenate([*map(mono.push, blocks), mono.finish()])


def _tables_in(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if p.name.endswith((".csv", ".tsv", ".csv.gz")))


def _read_listed(table: Path) -> list[Recording]:
    with table.open("rb") as file:
        rows = list(read_table(file, ["file"]).records())
    recordings, faults = [], []
    for line, row in rows:
        split = row.get("split", "train").lower()
        if split in _HELD_OUT:
            continue
        if split not in {"train", "training"}:
            raise InvalidTableError(
                f"Line {line}: split is {split!r}, not train, validation or test."
            )
        name, label = row["file"], _label(line, row)
        try:
            samples = read_audio(table.parent / name)
        except (EarscapeError, OSError) as error:
            faults.append(f"line {line}, {name}: {getattr(error, 'strerror', error)}")
            continue
        details = {key: row.get(key, "") for key in _DETAILS}
        recordings.append(Recording(name, label, row.get("group") or name, samples, **details))
    if faults:
        raise InvalidTableError(f"Some files cannot be read: {'; '.join(faults)}")
    return recordings


def _label(line: int, row: dict[str, str]) -> str:
    """Return the `label` cell, or else the name of the one column that holds a 1."""
    if "label" in row:
        labels = row["label"].lower().splitlines()
    else:
        marks = {
            k: v for k, v in row.items() if k and k not in {"file", "group", "split", *_DETAILS}
        }
        labels = [
            name for name, mark in marks.items() if re.fullmatch("1([.,]0+)?|TRUE|[Tt]rue", mark)
        ]
    if len(labels) != 1:
        raise InvalidTableError(
            f"Line {line} needs one label: in `label`, or as a 1 in its column."
        )
    return labels[0]


def _read_frugalai(shard: Path) -> Iterator[Recording]:
    empty = 0
    for index, row in enumerate(_parquet_rows(shard)):
        name, audio = f"{shard} row {index}", row["audio"] or {}
        if row["label"] not in _FRUGALAI_LABELS or not isinstance(audio, dict):
            raise InvalidTableError(f"{name}: needs audio, and 0 (chainsaw) or 1 (environment).")
        try:
            with naming(name):
                if audio.get("array") is None:
                    samples = read_audio(audio.get("bytes") or b"")
                else:
                    samples = read_audio(np.array(audio["array"]), audio.get("sampling_rate"))
        except EmptyAudioError:
            empty += 1
        else:
            yield Recording(name, _FRUGALAI_LABELS[row["label"]], name, samples)
    if empty:
        console.print(f"Left out {empty} empty clips of {shard.name}.")


def _parquet_rows(shard: Path) -> Iterator[dict[str, Any]]:
    try:
        file = parquet.ParquetFile(shard)
        if not {"audio", "label"} <= set(file.schema_arrow.names):
            raise InvalidTableError(f"{shard} needs the columns audio and label.")
        for batch in file.iter_batches(64, columns=["audio", "label"]):
            yield from batch.to_pylist()
    except pa.ArrowException as error:
        raise InvalidTableError(f"{shard} is not a whole parquet file.") from error
