"""What a caller may ask of every task, the same through every interface."""

from datetime import datetime

from pydantic import Field, field_validator

from earscape.audio.options import AudioOptions


class Options(AudioOptions, frozen=True):
    """The options of every task."""

    model: str | None = Field(
        default=None,
        max_length=200,
        description="`name` or `name:version`. The default is the model named after the task.",
    )
    start_time: datetime | None = Field(
        default=None, description="When the audio starts, in ISO 8601. Adds clock times."
    )

    @field_validator("start_time", mode="before")
    @classmethod
    def _read_iso_time(cls, value: object) -> object:
        # pydantic would take 20260314 for seconds since 1970. In a URL, an offset's + is a space.
        if not isinstance(value, str):
            return value
        text = value.strip()
        if "T" not in text.upper():
            text = text.replace(" ", "T", 1)
        try:
            return datetime.fromisoformat(
                text.replace(" +", "+").replace(" -", "-").replace(" ", "+")
            )
        except ValueError:
            raise ValueError(
                f"{value[:60]!r} is not a time like 2026-03-14T09:00:00+01:00"
            ) from None


class WindowOptions(Options, frozen=True):
    """The options of the tasks that list their windows."""

    windows: bool = Field(default=True, description="False leaves the windows out of the answer.")
