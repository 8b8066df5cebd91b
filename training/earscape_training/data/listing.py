"""The layouts of a data set: tables, annotations, a folder for each label, or parquet."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from earscape.errors import InvalidTableError
from earscape.io.console import say, tracked
from earscape.io.folders import describe_left_out, files_in, is_hidden, recordings_in
from earscape.io.names import FileFinder, normalise_name
from earscape_training.data.annotations import is_annotation, read_annotation
from earscape_training.data.clip import UNKNOWN, Clip
from earscape_training.data.label_tables import is_label_table, read_label_table
from earscape_training.data.naming import SPLIT_WORDS, recording_of, split_in
from earscape_training.data.scenes import label_for
from earscape_training.data.spans import SpanReader
from earscape_training.enums import Split

_USUAL_TABLES = {"clips.csv", "labels.csv"}


def clips_of(
    path: Path, splits: Collection[Split | None], title: str, *, unknown: bool = False
) -> Iterator[Clip]:
    """Yield a data set's clips, show the progress, and say what is left out.

    Args:
        path: A folder, a table, an annotation or a parquet file.
        splits: Those to yield. None stands for clips that name none.
        title: What to call the job.
        unknown: Whether to keep the spans labelled `unknown`, which is no class to train.

    Raises:
        InvalidTableError: The layout is not known, or a table is malformed.
    """
    if shards := _parquet_files(path):
        from earscape_training.data.frugalai import read_shard  # noqa: PLC0415 (it needs pyarrow)

        for shard, split in tracked(title, [item for item in shards if item[1] in splits]):
            yield from read_shard(shard, split)
        return
    remarks: list[str] = []
    clips = [clip for clip in _listed(path, remarks) if clip.split in splits]
    kept = [clip for clip in clips if unknown or not (clip.span_s and clip.label == UNKNOWN)]
    if len(kept) < len(clips):
        remarks.append(f"Left out {len(clips) - len(kept):,} spans labelled {UNKNOWN}.")
    for remark in filter(None, remarks):
        say(remark)
    yield from tracked(title, _in_order_of_reading(kept))


def splits_of(path: Path) -> set[Split | None]:
    """Return the splits that have clips."""
    if shards := _parquet_files(path):
        return {split for _, split in shards}
    return {clip.split for clip in _listed(path, [])}


def find_table(path: Path) -> Path | None:
    """Return a table of labels, or a folder's `clips.csv`, `labels.csv` or only such table."""
    if not path.is_dir():
        return None if path.suffix == ".parquet" or is_annotation(path) else path
    tables = _label_tables_in(path)
    return tables[0] if len(tables) == 1 else None


def _listed(path: Path, remarks: list[str]) -> list[Clip]:
    """Return the clips of the first layout that fits, and add remarks on what was skipped."""
    left_out: Counter[str] = Counter()
    if table := find_table(path):
        clips = list(read_label_table(table, None, left_out))
    elif not path.is_dir():
        clips = list(read_annotation(path, path.parent, FileFinder(path.parent), left_out))
    elif tables := _label_tables_in(path):
        of_splits = [table for table in tables if split_in(table.name)]
        if not of_splits:
            raise InvalidTableError(f"{path} has {len(tables)} tables; name the one to use.")
        clips = [c for t in of_splits for c in read_label_table(t, split_in(t.name), left_out)]
    elif annotations := list(filter(is_annotation, files_in(path, (".txt",)))):
        finder = FileFinder(path)
        clips = [c for file in annotations for c in read_annotation(file, path, finder, left_out)]
    else:
        clips = _from_folders(path, remarks)
    remarks += [f"Left out {count:,} {reason}." for reason, count in left_out.items()]
    return clips


def _tables_in(folder: Path) -> list[Path]:
    files = (file for file in folder.iterdir() if not is_hidden(file.name) and file.is_file())
    return sorted(file for file in files if file.name.lower().endswith((".csv", ".tsv", ".csv.gz")))


def _label_tables_in(folder: Path) -> list[Path]:
    """Return the tables of labels. One with a usual name counts even if it is malformed."""
    tables = _tables_in(folder)
    usual = [table for table in tables if table.name.lower() in _USUAL_TABLES]
    return usual or [t for t in tables if t.name.startswith("ahead_ds_") or is_label_table(t)]


def _parquet_files(path: Path) -> list[tuple[Path, Split | None]]:
    if not path.is_dir():
        return [(path, None)] if path.suffix == ".parquet" else []
    shards = [] if _label_tables_in(path) else files_in(path, (".parquet",))
    return [(shard, split_in(str(shard.relative_to(path)))) for shard in shards]


def _from_folders(root: Path, remarks: list[str]) -> list[Clip]:
    """Read `[split/]label/[group/]file`."""
    left_out: Counter[str] = Counter()
    clips = []
    for file in recordings_in(root, left_out=left_out):
        parts = [normalise_name(part) for part in file.relative_to(root).parts]
        name = "/".join(parts)
        split = SPLIT_WORDS.get(parts[0].lower()) if len(parts) > 2 else None
        if split:
            del parts[0]
        if len(parts) > 1:  # a file beside the folders has no label
            group = "/".join(parts[:2]) if len(parts) > 2 else recording_of(name, split) or name
            clips.append(Clip(name, file, label_for(parts[0]), group, split))
    tables = _tables_in(root)
    if tables and len({clip.label for clip in clips}) < 2 and not _could_be_notes(tables, clips):
        return list(read_label_table(tables[0], None, Counter()))  # which says what it lacks
    if not clips:
        raise InvalidTableError(
            f"{root} has no table of labels, and no folder for each label with recordings in it."
        )
    remarks.append(describe_left_out(left_out))
    return clips


def _could_be_notes(tables: list[Path], clips: list[Clip]) -> bool:
    """Whether no table mentions the first recording, as a malformed table of labels would."""
    if not clips:
        return False
    name = clips[0].name.rpartition("/")[2].encode(errors="replace")
    return not any(name in table.read_bytes() for table in tables)


def _in_order_of_reading(clips: list[Clip]) -> list[Clip]:
    """Put each file's spans together and in order of time, and give them one reader."""
    if not any(clip.span_s for clip in clips):
        return clips
    ranks = {audio: rank for rank, audio in enumerate(dict.fromkeys(str(c.audio) for c in clips))}
    ordered = sorted(clips, key=lambda clip: (ranks[str(clip.audio)], clip.span_s or (0, 0)))
    spans = SpanReader()
    return [replace(clip, spans=spans) for clip in ordered]
