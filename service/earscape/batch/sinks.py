"""Where a run's results go."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from earscape.batch.jobs import Job
from earscape.batch.journal import Journal, journal_of
from earscape.batch.work import Outcome
from earscape.io.atomic import refuse_full_folder, refuse_to_replace


class Stream:
    """Standard output, or a device or pipe: there is nothing to resume."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.earlier: Sequence[Outcome] = ()

    def add(self, job: Job, outcome: Outcome, text: str) -> None:  # noqa: ARG002
        """Take one file's outcome, and its text."""
        self._write(text)

    def finish(self, text: str) -> None:
        """Take what could be written only at the end."""
        self._write(text)

    def _write(self, text: str) -> bytes:
        self._file.write(encoded := text.encode(errors="backslashreplace"))
        self._file.flush()
        return encoded


class OneFile(Stream):
    """A file, which goes on from where a killed run left it."""

    def __init__(self, path: Path, identity: str) -> None:
        self._journal = Journal(path, identity)
        path.touch()
        super().__init__(path.open("r+b"))
        self.earlier = self._journal.replay(self._file)

    def add(self, job: Job, outcome: Outcome, text: str) -> None:  # noqa: ARG002
        """Take one file's outcome, and its text."""
        self._journal.record(outcome, self._write(text))

    def finish(self, text: str) -> None:
        """Take what could be written only at the end."""
        super().finish(text)
        self._file.close()
        self._journal.finish()


class FileEach:
    """A folder with a text file for each recording, which also resumes."""

    def __init__(self, folder: Path, identity: str) -> None:
        if not folder.exists():  # so nothing that a journal vouches for is there
            journal_of(folder).unlink(missing_ok=True)
        self._folder, self._journal = folder, Journal(folder, identity)
        self.earlier: Sequence[Outcome] = self._journal.replay(None)

    def add(self, job: Job, outcome: Outcome, text: str) -> None:
        """Take one file's outcome, and its text."""
        path = self._folder / f"{job.place}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="backslashreplace"))
        self._journal.record(outcome, b"")

    def finish(self, _: str) -> None:
        """End the run."""
        self._journal.finish()


def is_resuming(output: Path | None) -> bool:
    """Whether a run to this output was left unfinished."""
    return output is not None and journal_of(output).exists()


def open_sink(output: Path | None, identity: str, *, file_each: bool) -> Stream | FileEach:
    """Open the output, which must be new unless this very run was left unfinished."""
    if output is None:
        return Stream(sys.stdout.buffer)
    if output.is_fifo() or output.is_char_device() or output.parent == Path("/dev"):
        return Stream(output.open("ab"))
    if not is_resuming(output):
        (refuse_full_folder if file_each else refuse_to_replace)(output)
    return (FileEach if file_each else OneFile)(output, identity)
