"""What every format's writer has."""

from collections.abc import Sequence
from typing import ClassVar

from earscape.batch.jobs import Job
from earscape.batch.outcomes import Outcome
from earscape.models.manifest import Manifest
from earscape.tasks.results import Row


class Writer:
    """Turns each file's outcome into bytes, or all rows at once, or either.

    Args:
        model: Its `name:version`.
        manifest: The model's.
        for_spreadsheet: Whether the output is a file whose text is not all ASCII.

    Attributes:
        writes_files: Whether it has `of_file`, so that output can follow each file.
        writes_rows: Whether it has `of_rows`, which totals and prompts need.
        wants_json: Whether `of_file` takes an outcome's line of JSON rather than its rows.
        one_file_each: Whether its output is for one recording only.
        is_binary: Whether its output would garble a terminal.
        only_events: Whether it is for tasks that find events.
    """

    writes_files: ClassVar[bool] = False
    writes_rows: ClassVar[bool] = False
    wants_json: ClassVar[bool] = False
    one_file_each: ClassVar[bool] = False
    is_binary: ClassVar[bool] = False
    only_events: ClassVar[bool] = False

    def __init__(
        self, model: str, manifest: Manifest | None = None, *, for_spreadsheet: bool = False
    ) -> None:
        self.model = model
        self.manifest = manifest
        self.for_spreadsheet = for_spreadsheet

    def count(self, outcome: Outcome) -> None:
        """Take note that a file has been written, by this start or by an earlier one."""

    def of_file(self, job: Job, outcome: Outcome, *, first: bool) -> bytes:
        """Return the next file's part of the output. It is the `first` if none came before."""
        raise NotImplementedError

    def of_rows(self, rows: Sequence[Row]) -> bytes:
        """Return the whole output for rows that all have the same columns."""
        raise NotImplementedError


def encoded(text: str) -> bytes:
    """Return UTF-8, with the bytes of a name that was not UTF-8 spelled out."""
    return text.encode(errors="backslashreplace")
