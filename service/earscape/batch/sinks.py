"""Where a run's results go."""

import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from earscape.batch.jobs import Job
from earscape.batch.journal import Journal, journal_of
from earscape.batch.outcomes import Outcome
from earscape.errors import InvalidOptionError
from earscape.io.atomic import refuse_full_folder, refuse_to_replace

_NAME_BYTES = 255


class Sink:
    """Standard output, or a device or pipe: there is nothing to resume."""

    journal: Journal | None = None
    has_output = False

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def earlier(self) -> Iterator[Outcome]:
        """Yield what an earlier start finished. This must come before anything is added."""
        yield from ()

    def add(self, job: Job, outcome: Outcome, content: bytes) -> None:  # noqa: ARG002
        """Take one file's outcome, and what is written for it."""
        self._file.write(content)
        self._file.flush()
        self.has_output = self.has_output or bool(content)
        if self.journal:
            self.journal.record(outcome, content)

    def finish(self, content: bytes) -> None:
        """Take what could be written only at the end."""
        self._file.write(content)
        self._file.flush()


class FileSink(Sink):
    """A file, which goes on from where a killed run left it."""

    journal: Journal

    def __init__(self, path: Path, journal: Journal) -> None:
        path.touch()
        super().__init__(path.open("r+b"))
        self.journal = journal

    def earlier(self) -> Iterator[Outcome]:
        """Yield what an earlier start finished."""
        yield from self.journal.replay(self._file)
        self.has_output = self._file.tell() > 0

    def finish(self, content: bytes) -> None:
        """Write the rest, and end the run."""
        super().finish(content)
        self._file.close()
        self.journal.finish()


class FolderSink(Sink):
    """A folder with a text file for each recording, which also resumes."""

    journal: Journal

    def __init__(self, folder: Path, journal: Journal) -> None:
        if not folder.exists():  # so nothing that the journal vouches for is there
            journal.forget()
        self._folder = folder
        self.journal = journal

    def earlier(self) -> Iterator[Outcome]:
        """Yield what an earlier start finished."""
        return self.journal.replay(None)

    def add(self, job: Job, outcome: Outcome, content: bytes) -> None:
        """Write one recording's file."""
        path = self._folder / derived_name(job.place, ".txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        self.journal.record(outcome, b"")

    def finish(self, content: bytes) -> None:  # noqa: ARG002
        """End the run."""
        self.journal.finish()


def is_resuming(output: Path | None) -> bool:
    """Whether a run to this output was left unfinished."""
    return output is not None and journal_of(output).exists()


def open_sink(output: Path | None, identity: str, *, folder: bool) -> Sink:
    """Open the output, which must be new unless this very run was left unfinished.

    Raises:
        InvalidOptionError: It exists, or another run is writing it.
    """
    if output is None:
        return Sink(sys.stdout.buffer)
    if output.is_fifo() or output.is_char_device() or output.parent == Path("/dev"):
        return Sink(output.open("ab"))
    journal = Journal(output, identity)  # first, since its lock keeps a second run out
    if journal.is_new:
        try:
            (refuse_full_folder if folder else refuse_to_replace)(output)
        except InvalidOptionError:
            journal.finish()
            raise
    return FolderSink(output, journal) if folder else FileSink(output, journal)


def derived_name(place: str, ending: str) -> str:
    """Add an ending to a relative path, and shorten its last name if that would be too long."""
    folder, slash, name = place.rpartition("/")
    room = _NAME_BYTES - len(ending)
    if len(encoded := os.fsencode(name)) > room:
        digest = hashlib.sha256(encoded).hexdigest()[:8]  # or two long names could become one
        name = f"{encoded[: room - 9].decode(errors='ignore')}~{digest}"
    return f"{folder}{slash}{name}{ending}"
