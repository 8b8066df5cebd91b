"""What a watcher was asked for, apart from its sources and its task's own options."""

from pydantic import BaseModel, Field, FilePath


class WatchConfig(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """When to alert, and how to read the sources."""

    attach_clips: bool = Field(default=False, description="Send an incident's clip with its alert.")
    alert_on: list[str] | None = Field(
        default=None, description="A label to alert of. By default, a detector's own."
    )
    incident_gap_s: float = Field(
        default=300, ge=0, description="Events of a source that are this close get one alert."
    )
    dead_after_s: float | None = Field(
        default=None,
        gt=0,
        description="How long a source may send nothing, or digital silence. By default 2 minutes; "
        "a folder may go without a file for an hour, or three times its last file's length.",
    )
    settle_s: float = Field(
        default=5, ge=0, description="How long a file must stay unchanged before it is read."
    )
    max_gb: float | None = Field(
        default=None, gt=0, le=1e6, description="The store's size cap, which it keeps. At first 10."
    )
    sources: FilePath | None = Field(
        default=None, description="A table of the sources' names, positions, zones and clocks."
    )
    recorder_timezone: str | None = Field(
        default=None, description="That of files' times that state none. The default is UTC."
    )
    timezone: str | None = Field(
        default=None,
        description="For alerts and days. By default the recorder's, or this machine's if live.",
    )
