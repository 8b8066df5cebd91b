"""What a task command was asked for, apart from its paths and the task's own options."""

from enum import StrEnum
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, FilePath, model_validator

from earscape.tasks import AnyTask


class Format(StrEnum):
    """The forms of a task's results."""

    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    RAVEN = "raven"
    AUDACITY = "audacity"


_ROW_FORMATS = {Format.TABLE, Format.CSV}


class Request(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Where a run's results go, in which form, and who works them out."""

    output_format: Format = Field(default=Format.TABLE, serialization_alias="format")
    output: Path | None = Field(
        default=None, description="A new file. Run the same command again to resume."
    )
    plot: Path | None = Field(
        default=None, description="Draw the results in a new .png, .svg or .pdf."
    )
    ranked: bool = Field(default=False, description="Order all files' events for review.")
    clips: Path | None = Field(default=None, description="A new folder for each event's sound.")
    at: FilePath | None = Field(
        default=None, description="A table of prompts: give one row for each."
    )
    before: float = Field(
        default=300, ge=1, le=1e6, description="With --at: the seconds to look back."
    )
    mean_from: list[Path] | None = Field(
        default=None,
        description="The participant's files or folder, for a model that needs their mean.",
    )
    timezone: str | None = Field(
        default=None,
        description="For clock times, such as Asia/Kuching. By default the recorder's.",
    )
    recorder_timezone: str | None = Field(
        default=None, description="That of the times in files' names. The default is UTC."
    )
    workers: int | None = Field(default=None, ge=1, description="Processes. By default one a core.")
    cluster: str | None = Field(
        default=None, description="The address of a Dask scheduler to work on."
    )

    @staticmethod
    def fields_not_for(task: AnyTask) -> set[str]:
        """Return the fields that mean nothing to a task."""
        unused = {"at", "before"} if task.finds_events else {"ranked", "clips"}
        if "participant_mean" not in task.options.model_fields:
            unused.add("mean_from")
        return unused

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.ranked and self.output_format not in _ROW_FORMATS:
            raise ValueError("--ranked orders a table or CSV; in JSON each event has its rank.")
        if self.at and self.output_format not in {*_ROW_FORMATS, Format.JSON}:
            raise ValueError("--at gives a table, CSV or JSON.")
        if self.plot and self.plot.suffix.lower() not in {".png", ".svg", ".pdf"}:
            raise ValueError("--plot must end in .png, .svg or .pdf.")
        if len({path.absolute() for path in self.made}) < len(self.made):
            raise ValueError("--output, --plot and --clips need different paths.")
        return self

    @property
    def made(self) -> list[Path]:
        """The files and folders that the run writes."""
        return [path for path in (self.output, self.plot, self.clips) if path]

    @property
    def holds_rows(self) -> bool:
        """Whether no row can be written before the last file is done."""
        return not self.at and (self.ranked or self.output_format == Format.TABLE)
