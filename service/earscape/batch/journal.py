"""What a run has done so far, kept beside its output until it ends.

Each line follows the bytes that it vouches for, so after a kill the output is cut back to the last
whole line's: no row is lost, and none is repeated.
"""

import json
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from earscape.batch.outcomes import Outcome
from earscape.errors import InvalidOptionError
from earscape.observability.energy import Usage
from earscape.tasks.results import Stretch

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl


def journal_of(output: Path) -> Path:
    """Return where an output's journal is."""
    real = output.resolve()
    return real.with_name(f"{real.name}.unfinished")


class Journal:
    """One run's record, which only one process can have open.

    Args:
        output: The run's file or folder.
        identity: All that decides its results.

    Attributes:
        is_new: Whether no earlier start left it.
        scores_path: Where the run may keep scores, which go when the journal does.

    Raises:
        InvalidOptionError: Another run has it open, or another command left it.
    """

    def __init__(self, output: Path, identity: str) -> None:
        self._output = output
        self._path = journal_of(output)
        self.scores_path = self._path.with_suffix(".scores.unfinished")
        self._file = self._path.open("a+b")
        self._file.seek(0)
        self._lock()
        self._header = f"{json.dumps(identity)}\n".encode()
        first = self._file.readline()
        self.is_new = first != self._header
        if self.is_new and first.endswith(b"\n"):
            raise InvalidOptionError(
                f"{output} is from another command, which did not finish; run that again, or "
                f"remove it and {self._path.name}."
            )
        if self.is_new:
            self._file.truncate(0)
            self._append(self._header)
            self.scores_path.unlink(missing_ok=True)

    def replay(self, written: BinaryIO | None) -> Iterator[Outcome]:
        """Yield the outcomes so far, and then cut the output and this record back to them.

        Raises:
            InvalidOptionError: The output has been edited.
        """
        ours = self._file.seek(len(self._header))
        theirs = 0
        for line in self._file:
            if not line.endswith(b"\n") or b"\0" in line:
                break
            (length, checksum), *facts, usage, channel, started, heard, rows = json.loads(line)
            text = written.read(length) if written else b""
            if len(text) < length or b"\0" in text:  # a power cut, before it reached the disk
                break
            if zlib.crc32(text) != checksum:
                raise InvalidOptionError(
                    f"{self._output} has changed since its run stopped; to start again, remove it "
                    f"and {self._path.name}."
                )
            name, start_s, duration_s = facts
            started, heard = ([Stretch(*each) for each in part] for part in (started, heard))
            yield Outcome(
                name, None, start_s, duration_s, Usage(**usage), channel, started, heard, rows
            )
            ours += len(line)
            theirs += length
        self._file.truncate(ours)
        if written:
            written.truncate(written.seek(theirs))

    def record(self, outcome: Outcome, text: bytes) -> None:
        """Note an outcome, once `text` has been written for it."""
        wrote = (len(text), zlib.crc32(text))
        facts = (outcome.name, outcome.start_s, outcome.duration_s, outcome.usage, outcome.channel)
        line = json.dumps(
            [wrote, *facts, outcome.started, outcome.heard, outcome.rows], default=dict
        )
        self._append(f"{line}\n".encode())

    def forget(self) -> None:
        """Drop all that was recorded."""
        self._file.truncate(len(self._header))

    def finish(self) -> None:
        """Remove the record: the output is whole."""
        self.scores_path.unlink(missing_ok=True)
        if sys.platform == "win32":  # which cannot remove an open file
            self._file.close()
        self._path.unlink()  # before the lock goes, or another run could resume a finished one
        self._file.close()

    def _append(self, line: bytes) -> None:
        self._file.write(line)
        self._file.flush()

    def _lock(self) -> None:
        try:
            if sys.platform == "win32":
                msvcrt.locking(self._file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not self._path.exists():  # its run ended after we opened it
                raise BlockingIOError
        except (BlockingIOError, PermissionError) as error:
            raise InvalidOptionError(f"Another run is writing {self._output} now.") from error
