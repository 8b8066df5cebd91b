"""Finding the recordings in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

AUDIO_SUFFIXES = (
    ".3gp", ".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".bwf", ".caf", ".flac", ".m4a",
    ".mka", ".mkv", ".mov", ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".rf64", ".w64", ".wav",
    ".wave", ".weba", ".webm", ".wma", ".wv",
)  # fmt: skip

# What operating systems leave on a memory card: deleted files, and folders that only they may read.
_SYSTEM_FOLDERS = {"$RECYCLE.BIN", "System Volume Information", "__MACOSX", "lost+found"}


def files_in(folder: Path, suffixes: tuple[str, ...] = AUDIO_SUFFIXES) -> Iterator[Path]:
    """Yield the files at any depth that have one of the suffixes, in order of their paths."""
    return _walk(folder, suffixes, set())


def is_hidden(name: str) -> bool:
    """Whether a file or folder is the system's, and not the user's."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def _walk(folder: Path, suffixes: tuple[str, ...], seen: set[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in seen:  # a link that leads back
        return
    seen.add(real)
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, suffixes, seen)
        elif entry.name.lower().endswith(suffixes):
            yield folder / entry.name
