"""Dates and times as recorders write them."""

import re
from datetime import UTC, datetime, timedelta, timezone

_ISO_TIME = re.compile(
    r"(?P<year>\d{4})[-_:./ ](?P<month>\d\d)[-_:./ ](?P<day>\d\d)[T ]"
    r"(?P<hour>\d\d)[-_:. ](?P<minute>\d\d)[-_:. ](?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))? ?"
    r"(?P<zone>Z|[+-]\d\d?(?::?\d\d)?)?",
    re.ASCII,
)
_OFFSET = re.compile(r"([+-])(\d\d?)(?::?(\d\d))?\)?$")


def time_of(match: re.Match[str]) -> datetime | None:
    """Build a time from a match's named groups, or return None if it is impossible.

    The groups are `year` to `second`, and optionally `fraction`, `half` (AM or PM) and `zone`.
    """
    fields = match.groupdict()
    year = int(fields["year"]) + (2000 if len(fields["year"]) == 2 else 0)
    hour = int(fields["hour"])
    if (half := fields.get("half")) and hour <= 12:
        hour = hour % 12 + (12 if half.upper() == "PM" else 0)
    microsecond = int((fields.get("fraction") or "").ljust(6, "0")[:6])
    try:
        date = (year, int(fields["month"]), int(fields["day"]))
        clock = (hour, int(fields["minute"]), int(fields["second"]), microsecond)
        time = datetime(*date, *clock, tzinfo=_zone(fields.get("zone")))
    except ValueError:
        return None
    return time if 1900 <= year < 2100 else None


def iso_time(text: str) -> datetime | None:
    """Read a date and time in ISO 8601's order, with the liberties that recorders take."""
    match = _ISO_TIME.fullmatch(text.strip())
    return time_of(match) if match else None


def _zone(text: str | None) -> timezone | None:
    if not text:
        return None
    if not (match := _OFFSET.search(text)):  # Z or UTC
        return UTC
    sign, hours, minutes = match.groups("0")
    if int(hours) > 14 or int(minutes) > 59:
        raise ValueError(text)
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    return timezone(-offset if sign == "-" else offset)
