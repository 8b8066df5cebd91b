"""The times in the names that recorders give their files."""

import re
import time
from datetime import UTC, datetime, timedelta

from earscape.audio.recorders.info import RecordingInfo, TimeOrigin
from earscape.audio.recorders.times import time_of

# A counter such as -0001 is no offset, as no zone is a minute from another.
_OFFSET = r"[+-](?:0\d|1[0-4]):?(?:00|30|45)"
_ZONE = rf"""(?P<zone>
    [-_ ]?\(?(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?\)?)?(?![A-Za-z\d]) | Z(?![A-Za-z\d])
    | [ _]?\({_OFFSET}\) | {_OFFSET}(?!\d) | \+(?:0\d|1[0-4])(?![\d:])
)"""
# AudioMoth, Song Meter, Swift, Frontier Labs, BirdNET-Pi and phones.
_FULL_DATE = re.compile(
    rf"""(?<!\d)(?P<year>(?:19|20)\d\d)(?P<a>[-_.]?)(?P<month>\d\d)(?P=a)(?P<day>\d\d)
    (?P<gap>[-_T$ ]|[-_ ]{{2,3}}|[ _]at[ _]|,[ ]|-birdnet-(?:RTSP_\d+-)?|)
    (?P<hour>\d\d|(?<=at.)\d|\d(?=[-.:]\d\d[-.:]\d\d[ \u202f]?[AP]M))
    (?P<b>[-_.:h]?)(?P<minute>\d\d)(?:(?P=b)|m)(?P<second>\d\d)
    (?:\.?(?P<fraction>\d{{3}}(?:\d{{3}})?))?(?!\d)
    (?:[ \u202f]?(?P<half>[AP]M|[ap]m)(?![A-Za-z\d]))?{_ZONE}?""",
    re.ASCII | re.VERBOSE,
)
_SHORT_DATE = r"(?P<year>\d\d)(?P<month>\d\d)(?P<day>\d\d)"
_CLOCK = r"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?!\d)"
# Zoom, and Samsung's recorder, which puts a word first.
_ZOOM = re.compile(rf"(?:\D+[ _])?{_SHORT_DATE}[-_]{_CLOCK}", re.ASCII)
_SOUNDTRAP = re.compile(rf"(?<!\d)(?P<serial>\d{{3,10}})\.{_SHORT_DATE}{_CLOCK}\.", re.ASCII)
# Early AudioMoths. Without a letter, it is likelier a count.
_HEX_SECONDS = re.compile(r"(?!\d{8})([0-9A-F]{8})\.(?i:wav|flac)", re.ASCII)
_TILES_MILLISECONDS = re.compile(r"(\d{13})\.(?i:csv|tsv|npy)", re.ASCII)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST_BARE_YEAR = 2010


def from_name(name: str) -> RecordingInfo:
    """Return the first time in a file's name. Any folders before it are ignored."""
    name = name.replace("\\", "/").rpartition("/")[2][-255:]
    serial = None
    dated = _FULL_DATE.search(name)
    if (match := _SOUNDTRAP.search(name)) and not (dated and dated.start() < match.start()):
        start = _if_recent(time_of(match))
        serial = match["serial"]
    elif dated:
        start = _full_date(dated)
    elif match := _ZOOM.match(name):
        start = _if_recent(time_of(match))
    elif match := _HEX_SECONDS.match(name):
        start = _if_recent(_EPOCH + timedelta(seconds=int(match[1], 16)))
    elif match := _TILES_MILLISECONDS.match(name):
        start = _if_recent(_EPOCH + timedelta(milliseconds=int(match[1])))
    else:
        start = None
    return RecordingInfo(start, TimeOrigin.NAME, serial) if start else RecordingInfo()


def _full_date(match: re.Match[str]) -> datetime | None:
    start = time_of(match)
    if start and match.string.startswith("PXL_"):  # a Pixel's camera names its files in UTC
        return start.replace(tzinfo=UTC)
    return start if match["a"] or match["gap"] else _if_recent(start)


def _if_recent(start: datetime | None) -> datetime | None:
    """Keep a time that was read from bare digits only if a recorder could have written it."""
    return (
        start if start and _EARLIEST_BARE_YEAR <= start.year <= time.gmtime().tm_year + 1 else None
    )
