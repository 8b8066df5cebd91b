"""What a run has done so far, kept beside its output until it ends.

Each line follows the bytes that it vouches for, so after a kill the output is cut back to the last
whole line's: no row is lost, and none is repeated.
"""

import json
import sys
import zlib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from earscape.batch.work import Outcome
from earscape.errors import InvalidOptionError
from earscape.observability.energy import Usage
from earscape.tasks.results import Stretch

if sys.platform != "win32":
    import fcntl


def journal_of(output: Path) -> Path:
    """Return where an output's journal is."""
    absolute = output.absolute()
    return absolute.with_name(f"{absolute.name}.unfinished")


class Journal:
    """One run's record. `identity` is all that decides the results."""

    def __init__(self, output: Path, identity: str) -> None:
        self._output, self._path = output, journal_of(output)
        self._file = self._path.open("a+b")
        self._lock()
        self._file.seek(0)
        self._header = f"{json.dumps(identity)}\n".encode()
        first = self._file.readline()
        if first.endswith(b"\n") and first != self._header:
            raise InvalidOptionError(
                f"{output} is from another command, which did not finish; run that again, or "
                f"remove it and {self._path.name}."
            )
        if first != self._header:
            self._file.truncate(0)
            self._append(self._header)

    def replay(self, written: BinaryIO | None) -> list[Outcome]:
        """Return the outcomes so far, and cut the output and this record back to them."""
        outcomes, ours, theirs = [], self._file.seek(len(self._header)), 0
        for line in self._file:
            if not line.endswith(b"\n") or b"\0" in line:
                break
            fields = json.loads(line)
            length, checksum = fields.pop("wrote")
            text = written.read(length) if written else b""
            if len(text) < length or b"\0" in text:  # a power cut, before it reached the disk
                break
            if zlib.crc32(text) != checksum:
                raise InvalidOptionError(
                    f"{self._output} has changed since its run stopped; to start again, remove it "
                    f"and {self._path.name}."
                )
            outcome = Outcome(**fields)
            stretches = [Stretch(*stretch) for stretch in outcome.stretches]
            outcomes.append(replace(outcome, usage=Usage(**fields["usage"]), stretches=stretches))
            ours, theirs = ours + len(line), theirs + length
        self._file.truncate(ours)
        if written:
            written.truncate(written.seek(theirs))
        return outcomes

    def record(self, outcome: Outcome, text: bytes) -> None:
        """Note an outcome, once `text` has been written for it."""
        fields = {**vars(outcome), "wrote": (len(text), zlib.crc32(text))}
        self._append(f"{json.dumps(fields, default=dict)}\n".encode())

    def finish(self) -> None:
        """Remove the record: the output is whole."""
        self._file.close()
        self._path.unlink()

    def _append(self, line: bytes) -> None:
        self._file.write(line)
        self._file.flush()

    def _lock(self) -> None:
        try:
            if sys.platform != "win32":
                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError) as error:
            raise InvalidOptionError(f"Another run is writing {self._output} now.") from error
