"""Time zones, and how a recorder's clock becomes true time."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from earscape.errors import InvalidOptionError
from earscape.tasks.clock import clock_time


@dataclass(frozen=True)
class Clock:
    """What is known about one recorder's clock, and the zone to show its times in.

    Attributes:
        set_to: Its zone, for the times that state no offset. UTC is assumed if this is None.
        shown_in: By default `set_to`, or else the offset that a time states.
        error_s: How far it is ahead of the true time.
    """

    set_to: tzinfo | None = None
    shown_in: tzinfo | None = None
    error_s: float = 0

    def true_time(self, stated: datetime) -> datetime | None:
        """Return the time that the recorder meant, in the zone that is shown."""
        aware = stated if stated.tzinfo else stated.replace(tzinfo=self.set_to or UTC)
        return clock_time(self.shown(aware), -self.error_s)

    def shown(self, time: datetime) -> datetime:
        """Return a time in the zone that is shown, which is also that of a time with no offset."""
        zone = self.shown_in or self.set_to
        if zone is None:
            return time
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


def zone_named(name: str) -> tzinfo:
    """Read a zone's name, or an offset from UTC.

    Raises:
        InvalidOptionError: There is no such zone.
    """
    try:
        if offset := re.fullmatch(r"(?:UTC|GMT)?([+-]?)(\d\d?)(?::?(\d\d))?", name):
            sign, hours, minutes = offset.groups("00")
            # A spreadsheet saves +8 as 8.
            return datetime.strptime(f"{sign or '+'}{hours:0>2}{minutes}", "%z").tzinfo or UTC
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise InvalidOptionError(
            f"There is no time zone {name!r}; give one such as Asia/Kuching, UTC or +08:00."
        ) from error


def unix_s(time: datetime) -> float:
    """Return seconds since 1970. A time with no offset counts as UTC, whatever this machine's."""
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def time_text(time: datetime) -> str:
    """Write a time in ISO 8601, always at the same width, as pandas needs a column to be."""
    return time.isoformat(timespec="milliseconds")
