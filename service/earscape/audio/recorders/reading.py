"""One account of a recording, from all that its metadata and its name say."""

import io
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import BinaryIO

from earscape.audio.containers import signatures
from earscape.audio.containers.chunks import chunk_format
from earscape.audio.containers.view import FileView
from earscape.audio.gzipped import peek
from earscape.audio.recorders.headers import from_chunks, from_flac
from earscape.audio.recorders.info import RecordingInfo, TimeOrigin
from earscape.audio.recorders.names import from_name

_TRUST = {origin: rank for rank, origin in enumerate([*TimeOrigin, None])}
_GZIPPED_HEADER_BYTES = 4096
_SAME_TIME = timedelta(seconds=5)  # a recorder names a file a moment before it starts


def recording_info(file: BinaryIO | None, name: str | None) -> RecordingInfo:
    """Tell when, where and by which recorder a file was made, without decoding it.

    Metadata comes before the name, in the order of `TimeOrigin`. A local time takes its offset from
    any other source that gives the same time with one. Nothing is raised for an odd file.

    Args:
        file: The open file, which is left at position 0. It is not read unless it is seekable.
        name: The file's name or path.

    Returns:
        What is known, which may be nothing.
    """
    findings = [from_name(name)] if name else []
    if file is not None:
        with suppress(OSError, ValueError):  # whoever decodes the file will report it
            if file.seekable():
                findings += _from_file(file)
    findings.sort(key=lambda found: _TRUST[found.origin])
    timed = next((found for found in findings if found.start), RecordingInfo())
    placed = next((found for found in findings if found.latitude is not None), timed)
    return RecordingInfo(
        start=timed.start and _with_offset(timed.start, findings),
        origin=timed.origin,
        serial=next((found.serial for found in findings if found.serial), None),
        latitude=placed.latitude,
        longitude=placed.longitude,
    )


def _from_file(file: BinaryIO) -> list[RecordingInfo]:
    try:
        view = FileView.of(file)
        if not signatures.GZIP.match(head := view.at(0, signatures.HEAD_BYTES)):
            return list(_from_view(view, head))
        file.seek(0)
        head = peek(file, _GZIPPED_HEADER_BYTES)
        return list(_from_view(FileView.of(io.BytesIO(head)), head))
    finally:
        file.seek(0)


def _from_view(view: FileView, head: bytes) -> Iterable[RecordingInfo]:
    if form := chunk_format(head):
        return from_chunks(view, form)
    return from_flac(view) if signatures.FLAC.match(head) else []


def _with_offset(start: datetime, findings: list[RecordingInfo]) -> datetime:
    for found in findings:
        if not start.tzinfo and found.start and found.start.tzinfo:
            placed = start.replace(tzinfo=found.start.tzinfo)
            if abs(placed - found.start) <= _SAME_TIME:
                return placed
    return start
