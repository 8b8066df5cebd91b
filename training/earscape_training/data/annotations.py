"""Raven's selection tables and Audacity's label tracks."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

from earscape.errors import InvalidTableError, naming
from earscape.io.folders import AUDIO_SUFFIXES
from earscape.io.lines import read_lines, refuse_padding
from earscape.io.names import FileFinder, normalise_name
from earscape.io.studies import span_in
from earscape.io.tables import Table, read_table
from earscape_training.data.clip import Clip
from earscape_training.data.scenes import label_for

_RAVEN_ALIASES = {
    "begin time (s)": "start",
    "end time (s)": "end",
    **dict.fromkeys(("annotation", "species", "common name", "class", "sound type"), "label"),
}
_AUDACITY_LINE = re.compile(r"\d[\d.,]*\t\d[\d.,]*(\t.*)?\s*")
_AFTER_THE_RECORDING = re.compile(r"([._ -](Table\.\d+|selections?|labels?))*\.txt$", re.IGNORECASE)


def is_annotation(path: Path) -> bool:
    """Tell whether a file is a Raven selection table or an Audacity label track."""
    try:
        start = _first_lines(path)
    except InvalidTableError:
        return False
    return _is_raven(start) or any(map(_is_audacity, start))


def read_annotation(
    path: Path, root: Path, finder: FileFinder, left_out: Counter[str]
) -> Iterator[Clip]:
    """Yield a clip for each selection or label.

    Args:
        path: The file. Unless it names its recordings, it is named after its one recording.
        root: The folder that was searched for such files, or else the file's own.
        finder: Finds files from that folder.
        left_out: Gets a count of the rows that are skipped, by the reason.

    Raises:
        InvalidTableError: A row is malformed, or the recording cannot be found.
    """
    place = path.relative_to(root)
    own_recording = None
    with naming(place):
        rows = _raven_rows if _is_raven(_first_lines(path)) else _audacity_rows
        for line, row, span_s in rows(path):
            if not (span_s and row["label"]):
                left_out["selections with no label or no length"] += 1
                continue
            if row.get("begin path") or row.get("begin file"):
                audio = _named_recording(row, place.parent, finder)
            else:
                audio = own_recording = own_recording or _recording_for(place, root, finder)
            label = label_for(row["label"])
            yield Clip(str(place), audio, label, str(audio), line=line, span_s=span_s)


_Rows = Iterator[tuple[int, Mapping[str, str], tuple[float, float] | None]]


def _raven_rows(path: Path) -> _Rows:
    """Yield each selection once, though it has a row for each view, with times in its own file."""
    seen: set[tuple[str | None, tuple[float, float] | None, str]] = set()
    with path.open("rb") as file:
        table = read_table(file, ["start", "end", "label"], _RAVEN_ALIASES)
        for line, row in table.records():
            span_s = None if row["start"] == row["end"] else span_in(table, line, row)
            recording = row.get("begin path") or row.get("begin file")
            if span_s and row.get("file offset (s)"):
                offset_s = table.number(line, "File Offset (s)", row["file offset (s)"])
                span_s = (offset_s, offset_s + span_s[1] - span_s[0])
            elif span_s and seen and recording != next(iter(seen))[0]:
                raise InvalidTableError(
                    f"Line {line}: times run on through several files; add Raven's measurement "
                    "File Offset (s)."
                )
            if (recording, span_s, row["label"]) not in seen:
                seen.add((recording, span_s, row["label"]))
                yield line, row, span_s


def _audacity_rows(path: Path) -> _Rows:
    columns = ["start", "end", "label"]
    with path.open("rb") as file:
        # Audacity follows the locale's decimal mark, and never separates thousands.
        table = Table(columns, columns, ";", 0, refuse_padding(read_lines(file), len(columns)))
        for line, text in enumerate(table.lines, 1):
            if text.strip() and not text.startswith("\\"):  # a backslash starts frequencies
                cells = map(normalise_name, [*text.replace('"', "").split("\t", 2), "", ""])
                row = dict(zip(columns, cells, strict=False))
                yield line, row, None if row["start"] == row["end"] else span_in(table, line, row)


def _first_lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        return [line for line in islice(read_lines(file), 20) if line.strip()]


def _is_audacity(line: str) -> bool:
    """Tell a start, an end and a label from a row of numbers, and from notes."""
    return bool(_AUDACITY_LINE.fullmatch(line.replace('"', ""))) and line.count("\t") < 4


def _is_raven(lines: list[str]) -> bool:
    return any("begin time (s)" in normalise_name(line).lower() for line in lines)


def _named_recording(row: Mapping[str, str], folder: Path, finder: FileFinder) -> Path:
    if row.get("begin path") and (found := finder.find(row["begin path"])).is_file():
        return found
    name = re.split(r"[\\/]", row.get("begin file") or row["begin path"])[-1]
    return finder.find(str(folder / name))


def _recording_for(place: Path, root: Path, finder: FileFinder) -> Path:
    """Find `a.wav` for `a.txt`, `a.wav.txt` or `a.Table.1.selections.txt`.

    Our own output repeats the recordings' folders inside its own, so they may be one level up.
    """
    stem = _AFTER_THE_RECORDING.sub("", str(place))
    names = [stem] if stem.lower().endswith(AUDIO_SUFFIXES) else [stem + s for s in AUDIO_SUFFIXES]
    for start in ("", "../"):
        if found := [path for name in names if (path := finder.find(start + name)).is_file()]:
            if len(found) > 1:
                raise InvalidTableError(f"It could be about {found[0]} or {found[1]}.")
            return found[0]
    raise InvalidTableError(
        f"No recording in {root / place.parent} has its name; call it <recording>.txt."
    )
