"""Audio that was lost where no step in the timestamps shows it."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import av
from av.container import InputContainer

from earscape.audio.containers.view import FileView

AudioPacket: TypeAlias = "av.Packet[av.AudioStream]"

UNTIMED_FORMATS = ("mp3", "aac")
"""FFmpeg makes their timestamps up, by counting the frames that it finds."""
_FORMATS_FROM_ZERO = ("matroska", "ogg", "flac")
_LONGEST_FRAME_BYTES = 3000
_LEAST_BYTES_PER_S = 2000
_LONGEST_HOLE_BYTES = 1 << 20
_MAX_SEARCHES = 200


def retimed(packets: Iterable[AudioPacket], view: FileView) -> Iterator[AudioPacket]:
    """Delay the packets after a hole by the time that its bytes would have held."""
    previous: int | None = None
    counted_bytes = 0
    counted_ticks = 0
    delay = 0
    for packet, offset in _located(packets, view):
        if offset is not None and packet.pts is not None:
            advance = 0 if previous is None else offset - previous
            if advance <= _LONGEST_FRAME_BYTES:
                counted_bytes += advance
                counted_ticks += (packet.duration or 0) if advance else 0
            elif previous and counted_bytes > 0 and not _has_tag(view, previous):
                delay += advance * counted_ticks // counted_bytes - (packet.duration or 0)
            previous = offset
            if delay:
                packet.pts += delay
                packet.dts = packet.pts
        yield packet


def start_s(container: InputContainer, first: AudioPacket) -> float:
    """Return the timestamp at which the recording starts.

    That is the first packet's, as a file may be a piece of a longer stream. But it is 0 if enough
    bytes were skipped before that packet to have held the time.
    """
    time_s = max(0.0, float((first.pts or 0) * (first.time_base or 0)))
    from_zero = container.format.name.startswith(_FORMATS_FROM_ZERO) and len(container.streams) == 1
    return 0 if from_zero and time_s <= (first.pos or 0) / _LEAST_BYTES_PER_S else time_s


def _located(
    packets: Iterable[AudioPacket], view: FileView
) -> Iterator[tuple[AudioPacket, int | None]]:
    """Pair packets with their true offsets, since AAC's leave out the bytes that were skipped."""
    skipped = 0
    searches = 0
    for packet in packets:
        if packet.pos is None:
            yield packet, None
            continue
        offset = packet.pos + skipped
        start = bytes(packet)[:8]
        if searches < _MAX_SEARCHES and view.at(offset, len(start)) != start:
            searches += 1
            nearby = view.between(0, offset + _LONGEST_HOLE_BYTES)
            if (found := nearby.find(re.compile(re.escape(start)), offset)) < nearby.size:
                skipped += found - offset
        yield packet, packet.pos + skipped


def _has_tag(view: FileView, offset: int) -> bool:
    """Whether the bytes after a frame are a joined file's tags, which take no time."""
    following = view.at(offset, _LONGEST_FRAME_BYTES)
    return any(tag in following for tag in (b"ID3\x02", b"ID3\x03", b"ID3\x04", b"APETAGEX"))
