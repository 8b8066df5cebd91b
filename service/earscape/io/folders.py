"""Find the recordings in a folder."""

import gzip
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

_PLAIN_AUDIO_SUFFIXES = (
    ".3g2", ".3ga", ".3gp", ".3gpp", ".aac", ".ac3", ".adts", ".aif", ".aifc", ".aiff", ".amr",
    ".ape", ".asf", ".au", ".avi", ".awb", ".bwf", ".caf", ".ds2", ".dss", ".eac3", ".flac",
    ".flv", ".m2ts", ".m4a", ".m4b", ".m4r", ".m4v", ".mka", ".mkv", ".mov", ".mp2", ".mp3",
    ".mp4", ".mpeg", ".mpg", ".mpga", ".mts", ".oga", ".ogg", ".opus", ".qcp", ".qta", ".rf64",
    ".silk", ".snd", ".sph", ".spx", ".ts", ".w4v", ".w64", ".wac", ".wav", ".wave", ".weba",
    ".webm", ".wma", ".wmv", ".wv",
)  # fmt: skip
AUDIO_SUFFIXES = (*_PLAIN_AUDIO_SUFFIXES, *(f"{suffix}.gz" for suffix in _PLAIN_AUDIO_SUFFIXES))
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz")
MASK_FOLDERS = ("fg-predictions", "fg-predictions-csv")
"""Where TILES keeps its masks of the wearer's voice, which are read with their features."""

# What operating systems and network disks leave: deleted files, snapshots, thumbnails and locks.
_SYSTEM_NAME = re.compile(
    r"""\..* | ~\$.* | \$recycle\.bin | (?-i:RECYCLE[DR]) | system\ volume\ information | found\.\d+
    | thumbs\.db | desktop\.ini | __macosx | network\ trash\ folder | temporary\ items
    | lost\+found | lost\.dir | [#@]recycle | [#~]snapshot
    | @(eadir|tmp|sharebin|sharesnap|synoresource|recently-snapshot|transcode|__thumb)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_NUMBER = re.compile(rb"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
_FRAME_COLUMNS = {b"frametime", b"frameindex"}
_SNIFFED_BYTES = 16384
_FEWEST_FEATURES = 4


def recordings_in(
    folder: Path, *, features: bool = False, left_out: Counter[str] | None = None
) -> Iterator[Path]:
    """Yield the recordings at any depth, in order of their paths.

    Args:
        folder: Where to look. What is hidden or the system's is skipped.
        features: Whether NPY files and tables of features count too. Other tables never do.
        left_out: Gets a count of the other files by suffix, for `describe_left_out`.

    Raises:
        OSError: The folder cannot be listed.
    """

    def is_wanted(entry: os.DirEntry[str]) -> bool:
        name = entry.name.lower()
        if features and name.endswith(TABLE_SUFFIXES):
            return is_feature_table(Path(entry))
        return name.endswith(AUDIO_SUFFIXES) or (features and name.endswith(".npy"))

    return _walk(folder, is_wanted, Counter() if left_out is None else left_out, set())


def files_in(folder: Path, suffixes: tuple[str, ...] = AUDIO_SUFFIXES) -> Iterator[Path]:
    """Yield the files that end in one of the lower-case suffixes, as `recordings_in` would."""
    return _walk(folder, lambda entry: entry.name.lower().endswith(suffixes), Counter(), set())


def describe_left_out(left_out: Counter[str]) -> str:
    """Return a sentence on the files that were not taken, or "" if there were none."""
    if not left_out:
        return ""
    kinds = [f"{count:,} {suffix or 'with no suffix'}" for suffix, count in left_out.most_common(8)]
    more = ", and others" if len(left_out) > len(kinds) else ""
    return f"Left out what is not a recording: {', '.join(kinds)}{more}."


def is_hidden(name: str) -> bool:
    """Tell whether a file or folder is hidden or the system's, and so not the user's data."""
    return bool(_SYSTEM_NAME.fullmatch(name))


def is_feature_table(path: Path) -> bool:
    """Tell a table of features from notes: it counts frames, or has a row of mostly numbers.

    A file that cannot be opened counts as features, so that reading it reports the fault.
    """
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            start = file.read(_SNIFFED_BYTES)
    except (OSError, EOFError, zlib.error):
        return True
    for line in start.lower().splitlines():
        cells = [cell.strip(b"\"' ") for cell in re.split(rb"[,;\t]", line) if cell]
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        if _FRAME_COLUMNS.intersection(cells) or numbers >= max(_FEWEST_FEATURES, 0.9 * len(cells)):
            return True
    return False


def _walk(
    folder: Path,
    is_wanted: Callable[[os.DirEntry[str]], bool],
    left_out: Counter[str],
    seen: set[str],
) -> Iterator[Path]:
    real = os.path.realpath(folder)
    if real in seen:  # a link that leads back
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except PermissionError:
        if len(seen) == 1:
            raise
        yield folder  # so that it is reported like a locked file, and the rest is still read
        return
    for entry in entries:
        if is_hidden(entry.name) or entry.name in MASK_FOLDERS:
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, is_wanted, left_out, seen)
        # A broken link is taken, so that it is reported. A pipe is not: it would never end.
        elif (entry.is_file() or entry.is_symlink()) and is_wanted(entry):
            yield folder / entry.name
        else:
            left_out[Path(entry.name).suffix.lower()] += 1
