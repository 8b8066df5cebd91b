"""Write files and folders atomically, and never over what a user has."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from earscape.errors import InvalidOptionError

_DRAFT_PREFIX = ".earscape-draft-"
_OUT_OF_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


@contextmanager
def atomic_file(path: Path, *, overwrite: bool = False) -> Iterator[BinaryIO]:
    """Write a file atomically. This is `atomic_path`, with the draft open for writing."""
    with atomic_path(path, overwrite=overwrite) as draft, draft.open("wb") as file:
        yield file


@contextmanager
def atomic_path(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Write a file atomically, with a library that opens the file itself.

    Args:
        path: The file. Its folder must exist. A device or a pipe is written directly.
        overwrite: Whether to replace a file that has something in it.

    Yields:
        A hidden draft with the same suffix. It becomes `path` unless the block raises.

    Raises:
        InvalidOptionError: The file exists, and may not be overwritten.
        OSError: It cannot be written. The error names `path`, and no draft is left.
    """
    if path.is_char_device() or path.is_fifo():
        yield path
        return
    if not overwrite:
        refuse_to_replace(path)
    target = path.resolve()
    draft = _draft_in(target.parent, path.suffix[:16])
    with _cleaning_up(draft, path):
        draft.touch(exist_ok=False)
        yield draft
        _flush(draft)
        if not overwrite:
            refuse_to_replace(path)  # another run may have finished first
        draft.replace(target)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Write a folder atomically.

    An empty folder that exists is kept, and filled at the end: it may be a mount point or
    somebody's working folder, and Windows cannot rename over it.

    Args:
        path: The folder. Its parents are made if need be.

    Yields:
        A hidden, empty draft. It becomes `path` unless the block raises.

    Raises:
        InvalidOptionError: The folder has something in it.
        OSError: It cannot be written. The error names `path`, and no draft is left.
    """
    refuse_full_folder(path)
    target = path.resolve()
    draft = _draft_in(target if target.exists() else target.parent)
    with _cleaning_up(draft, path):
        draft.mkdir(parents=True)
        yield draft
        refuse_full_folder(path)  # another run may have finished first
        if target.exists():
            for entry in list(draft.iterdir()):
                entry.rename(target / entry.name)
        else:
            draft.rename(target)


def remove_folder(path: Path) -> None:
    """Delete a folder atomically, so that nobody sees a part of it."""
    hidden = path.rename(_draft_in(path.parent))
    if hidden.is_symlink():
        hidden.unlink()
    else:
        shutil.rmtree(hidden)


def refuse_to_replace(path: Path) -> None:
    """Check, before any work is done, that a new file can have this path.

    Raises:
        InvalidOptionError: It is a folder, or a file with something in it.
        OSError: Its folder does not exist.
    """
    if path.is_dir() or (path.is_file() and path.stat().st_size):
        raise _exists(path)
    path.parent.stat()


def refuse_full_folder(path: Path) -> None:
    """Check that a folder is new, or holds nothing but the drafts of a killed run.

    Raises:
        InvalidOptionError: It is a file, or has something in it.
    """
    if not path.exists():
        return
    if not path.is_dir() or any(not e.name.startswith(_DRAFT_PREFIX) for e in path.iterdir()):
        raise _exists(path)


def _exists(path: Path) -> InvalidOptionError:
    return InvalidOptionError(f"{path} already exists; remove it, or choose another name.")


def _draft_in(folder: Path, suffix: str = "") -> Path:
    # The final name is no part of it, since that may be as long as a name can be.
    return folder / f"{_DRAFT_PREFIX}{secrets.token_hex(6)}{suffix}"


def _flush(path: Path) -> None:
    """Put a file on the disk, so that a power cut or a full network disk cannot shorten it."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def _cleaning_up(draft: Path, path: Path) -> Iterator[None]:
    """Remove what is left of a draft, and make errors about it name the user's path."""
    try:
        yield
    except OSError as error:
        if error.errno in _OUT_OF_SPACE or draft.name in str(error.filename):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()
