"""The layouts of a data set: a table, AHEAD-DS's three tables, a folder per label, or parquet."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from earscape.errors import InvalidTableError, naming
from earscape.io.console import tracked
from earscape.io.folders import files_in, is_hidden
from earscape.io.tables import Table, read_table
from earscape_training.data.clip import Clip
from earscape_training.data.scenes import label_for
from earscape_training.enums import Split

PROVENANCE_TABLE = "provenance.csv"

_SPLITS = {
    **dict.fromkeys(("train", "training"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), Split.VALIDATION),
    **dict.fromkeys(("test", "testing"), Split.TEST),
}
_DETAILS = ("participant", "place", "note", "origin", "licence")
_NOT_LABELS = {"", "file", "group", "split", "start", "end", *_DETAILS}


def clips_of(path: Path, splits: Collection[Split | None], title: str) -> Iterator[Clip]:
    """Yield the clips of some splits, showing progress. None stands for clips that name none."""
    if shards := _parquet_files(path):
        from earscape_training.data.frugalai import read_shard  # noqa: PLC0415 (it needs pyarrow)

        for shard, split in tracked(title, [item for item in shards if item[1] in splits]):
            yield from read_shard(shard, split)
    else:
        yield from tracked(title, [clip for clip in _listed(path) if clip.split in splits])


def splits_of(path: Path) -> set[Split | None]:
    """Return the splits that have clips."""
    if shards := _parquet_files(path):
        return {split for _, split in shards}
    return {clip.split for clip in _listed(path)}


def find_table(path: Path) -> Path | None:
    """Return a table, or a folder's `clips.csv`, `labels.csv` or only table."""
    if not path.is_dir():
        return None if path.suffix == ".parquet" else path
    tables = _tables_in(path)
    usual = [table for table in tables if table.name in {"clips.csv", "labels.csv"}]
    return (usual or tables)[0] if len(usual or tables) == 1 else None


def split_in(name: str) -> Split | None:
    """Return the split that a name such as `ahead_ds_testing.csv` mentions last."""
    words = reversed(re.split(r"[\W_]+", name.lower()))
    return next((_SPLITS[word] for word in words if word in _SPLITS), None)


def _listed(path: Path) -> Iterable[Clip]:
    if table := find_table(path):
        return _read_table(table, None)
    tables = _tables_in(path)
    if of_splits := [table for table in tables if split_in(table.name)]:
        return [clip for table in of_splits for clip in _read_table(table, split_in(table.name))]
    if tables:
        raise InvalidTableError(f"{path} has {len(tables)} tables; name the one with the labels.")
    if clips := list(_read_folders(path)):
        return clips
    raise InvalidTableError(
        f"{path} has no table of labels, and no folder for each label with recordings in it."
    )


def _tables_in(folder: Path) -> list[Path]:
    files = (file for file in folder.iterdir() if not is_hidden(file.name))
    return sorted(file for file in files if file.name.lower().endswith((".csv", ".tsv", ".csv.gz")))


def _parquet_files(path: Path) -> list[tuple[Path, Split | None]]:
    if not path.is_dir():
        return [(path, None)] if path.suffix == ".parquet" else []
    shards = [] if _tables_in(path) else files_in(path, (".parquet",))
    return [(shard, split_in(str(shard.relative_to(path)))) for shard in shards]


def _read_folders(root: Path) -> Iterator[Clip]:
    """Read `[split/]label/[group/]file`."""
    for file in files_in(root):
        relative = file.relative_to(root)
        parts = list(relative.parts)
        split = _SPLITS.get(parts[0].lower()) if len(parts) > 2 else None
        if split:
            del parts[0]
        if len(parts) > 1:  # a file beside the folders has no label
            group = "/".join(parts[:2]) if len(parts) > 2 else relative.as_posix()
            yield Clip(relative.as_posix(), file, label_for(parts[0]), group, split)


def _read_table(path: Path, split: Split | None) -> list[Clip]:
    groups = _groups_beside(path)
    with path.open("rb") as file, naming(path.name):
        table, clips = read_table(file, ["file"]), []
        for line, row in table.records():
            if not (name := row["file"]):
                raise InvalidTableError(f"Line {line} names no file.")
            clips.append(
                Clip(
                    name,
                    path.parent / name.replace("\\", "/"),  # as a table made on Windows has it
                    _label(line, row),
                    row.get("participant") or row.get("group") or groups.get(name, name),
                    _split(line, row["split"]) if "split" in row else split,
                    line,
                    {key: row[key] for key in _DETAILS if row.get(key)},
                    _span_s(table, line, row),
                )
            )
    return clips


def _groups_beside(table: Path) -> dict[str, str]:
    """Return each file's group, which AHEAD-DS's layout has no column for, if we built the set."""
    if not (path := table.with_name(PROVENANCE_TABLE)).is_file():
        return {}
    with path.open("rb") as file, naming(path.name):
        return {
            row["file"]: row["group"] for _, row in read_table(file, ["file", "group"]).records()
        }


def _split(line: int, cell: str) -> Split:
    if cell.lower() not in _SPLITS:
        raise InvalidTableError(f"Line {line}: split is {cell!r}, not train, validation or test.")
    return _SPLITS[cell.lower()]


def _span_s(table: Table, line: int, row: dict[str, str]) -> tuple[float, float] | None:
    if not {"participant", "start", "end"} <= row.keys():
        return None
    return table.number(line, "start", row["start"]), table.number(line, "end", row["end"])


def _label(line: int, row: dict[str, str]) -> str:
    """Return the `label` cell, or else the name of the one column that holds a 1."""
    if "label" in row:
        labels = row["label"].lower().splitlines()
    else:
        marks = ((name, mark) for name, mark in row.items() if name not in _NOT_LABELS)
        labels = [
            name for name, mark in marks if re.fullmatch(r"(?i)1([.,]0+)?(e\+?0+)?|true", mark)
        ]
    if len(labels) != 1:
        raise InvalidTableError(
            f"Line {line} needs one label: in `label`, or as a 1 in its column."
        )
    return label_for(labels[0])
