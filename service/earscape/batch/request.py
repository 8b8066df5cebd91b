"""What a task command was asked for, apart from its paths and the task's own options."""

from enum import StrEnum
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, FilePath, model_validator

from earscape.tasks import AnyTask


class Format(StrEnum):
    """The forms of a run's results. Each has its writer in `WRITERS`."""

    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    PARQUET = "parquet"
    GEOJSON = "geojson"
    RAVEN = "raven"
    AUDACITY = "audacity"


class By(StrEnum):
    """What one row of totals stands for, within its source."""

    SOURCE = "source"
    DAY = "day"
    HOUR = "hour"


class SourceOptions(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """How files become sources with true times, and who works on them."""

    sources: FilePath | None = Field(
        default=None, description="A table of sources' names, positions, zones, clocks and groups."
    )
    timezone: str | None = Field(
        default=None,
        description="To show times in, such as Asia/Kuching. By default the recorder's.",
    )
    recorder_timezone: str | None = Field(
        default=None, description="That of the files' times that state none. The default is UTC."
    )
    workers: int | None = Field(default=None, ge=1, description="Processes. By default one a core.")


class Request(SourceOptions, frozen=True):
    """Where a run's results go, and in which form."""

    output_format: Format = Field(
        default=Format.TABLE, serialization_alias="format", description="Of the results."
    )
    output: Path | None = Field(
        default=None, description="A new file. Run the same command again to resume."
    )
    by: By | None = Field(default=None, description="Give each source's totals in place of rows.")
    report: Path | None = Field(default=None, description="Write a report to a new .html file.")
    plot: Path | None = Field(
        default=None, description="Draw the results in a new .png, .svg or .pdf."
    )
    ranked: bool = Field(default=False, description="Order all files' events for review.")
    clips: Path | None = Field(default=None, description="A new folder for each event's sound.")
    at: FilePath | None = Field(
        default=None, description="A table of prompts: give one row for each."
    )
    before: float = Field(
        default=300, ge=0, le=1e6, description="With --at: the seconds to look back."
    )
    after: float = Field(
        default=0, ge=0, le=1e6, description="With --at: the seconds to look ahead."
    )
    mean_from: list[Path] | None = Field(
        default=None,
        description="For a model that needs a participant's mean: the files or folder to take it "
        "from. By default each source's own.",
    )
    cluster: str | None = Field(
        default=None, description="The address of a Dask scheduler to work on."
    )

    @staticmethod
    def fields_not_for(task: AnyTask) -> set[str]:
        """Return the fields that mean nothing to a task."""
        unused = {"at", "before", "after"} if task.finds_events else {"ranked", "clips"}
        if "participant_mean" not in task.options.model_fields:
            unused.add("mean_from")
        return unused

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.by and (self.at or self.ranked):
            raise ValueError("--by gives rows of its own, and so do --at and --ranked; choose one.")
        if self.before + self.after < 1:
            raise ValueError("--before and --after must add up to at least 1 s.")
        if self.plot and self.plot.suffix.lower() not in {".png", ".svg", ".pdf"}:
            raise ValueError("--plot must end in .png, .svg or .pdf.")
        if self.report and self.report.suffix.lower() not in {".html", ".htm"}:
            raise ValueError("--report must end in .html.")
        if len({path.absolute() for path in self.made}) < len(self.made):
            raise ValueError("--output, --report, --plot and --clips need different paths.")
        return self

    @property
    def made(self) -> list[Path]:
        """The files and folders that the run writes."""
        return [path for path in (self.output, self.report, self.plot, self.clips) if path]
