"""The kinds of metadata in which recorders state a time."""

import re
from struct import Struct

from earscape.audio.recorders.info import RecordingInfo, TimeOrigin
from earscape.audio.recorders.times import iso_time, time_of

# Firmware 1.0 names no zone, and keeps UTC. Later ones write (UTC), (UTC-5) or (UTC+5:30).
_AUDIOMOTH_TIME = re.compile(
    r"Recorded at (?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?:\.(?P<fraction>\d+))? "
    r"(?P<day>\d\d)/(?P<month>\d\d)/(?P<year>\d{4}) "
    r"(?P<zone>\(UTC(?:[+-]\d\d?(?::\d\d)?)?\)|by AudioMoth)",
    re.ASCII,
)
_AUDIOMOTH_SERIAL = re.compile(r"AudioMoth ([0-9A-F]{16})")
_GUANO_FIELD = re.compile(
    r"^[ \t]*(Timestamp|Serial|Loc Position)[ \t]*:([^\r\n\0]*)", re.MULTILINE
)
_POSITION = re.compile(
    r"(?:WGS\d*,)? *([+-]?\d+(?:\.\d*)?)(?:[, ]*([NS]))?[, ]+([+-]?\d+(?:\.\d*)?)(?:[, ]*([EW]))?"
    r"(?:[, ]|$)",
    re.ASCII,
)
_WAMD_FIELD = Struct("<HI")
_WAMD_SERIAL = 2
_WAMD_TIME = 5
_WAMD_POSITION = 6


def from_guano(body: bytes) -> RecordingInfo:
    """Read GUANO, the bat recordists' lines of `key: value`."""
    fields = dict(_GUANO_FIELD.findall(body.decode(errors="replace")))
    time, serial, position = (
        fields.get(key, "") for key in ("Timestamp", "Serial", "Loc Position")
    )
    return _info(TimeOrigin.GUANO, time, serial, position)


def from_wamd(body: bytes) -> RecordingInfo:
    """Read a Song Meter's own chunk, whose fields each have a number and a size."""
    fields = {}
    offset = 0
    while offset + _WAMD_FIELD.size <= len(body):
        number, size = _WAMD_FIELD.unpack_from(body, offset)
        offset += _WAMD_FIELD.size + size
        fields[number] = body[offset - size : offset].rstrip(b"\0").decode(errors="replace")
    time, serial, position = (fields.get(n, "") for n in (_WAMD_TIME, _WAMD_SERIAL, _WAMD_POSITION))
    return _info(TimeOrigin.WAMD, time, serial, position)


def from_audiomoth(body: bytes) -> RecordingInfo:
    """Find an AudioMoth's comment and serial number among a file's tags."""
    text = body.decode("latin-1")
    time = _AUDIOMOTH_TIME.search(text)
    serial = _AUDIOMOTH_SERIAL.search(text)
    start = time_of(time) if time else None
    return RecordingInfo(start, TimeOrigin.AUDIOMOTH_COMMENT, serial[1] if serial else None)


def from_bext(body: bytes) -> RecordingInfo:
    """Read a Broadcast Wave file's origination date and time, which have no zone."""
    return from_origination(body[320:330], body[330:338])


def from_origination(date: bytes, time: bytes) -> RecordingInfo:
    """Read a Broadcast Wave file's two fields, wherever they were copied to."""
    return RecordingInfo(iso_time((date + b" " + time).decode("latin-1")), TimeOrigin.BWF)


def _info(origin: TimeOrigin, time: str, serial: str, position: str) -> RecordingInfo:
    return RecordingInfo(iso_time(time), origin, serial.strip()[:64] or None, *_position(position))


def _position(text: str) -> tuple[float, float] | tuple[None, None]:
    if match := _POSITION.match(text.strip()):
        latitude = -abs(float(match[1])) if match[2] == "S" else float(match[1])
        longitude = -abs(float(match[3])) if match[4] == "W" else float(match[3])
        # A recorder that was never told its position writes zeros.
        if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
            return latitude, longitude
    return None, None
