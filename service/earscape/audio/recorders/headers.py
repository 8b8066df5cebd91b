"""Finding the metadata in WAV and FLAC files."""

from collections.abc import Iterator

from earscape.audio.containers.chunks import ChunkFormat
from earscape.audio.containers.layout import claimed_layout, read_header
from earscape.audio.containers.view import FileView
from earscape.audio.recorders import tags
from earscape.audio.recorders.info import RecordingInfo

_READERS = {
    b"guan": tags.from_guano,
    b"wamd": tags.from_wamd,
    b"LIST": tags.from_audiomoth,
    b"bext": tags.from_bext,
}
_MAX_TAG_BYTES = 1 << 16
_MAX_TAGS = 64
_FLAC_APPLICATION = 2
_FLAC_COMMENTS = 4


def from_chunks(view: FileView, form: ChunkFormat) -> Iterator[RecordingInfo]:
    """Yield what each of a WAV file's chunks says."""
    before, samples = read_header(view, form)
    layout = samples and claimed_layout(view, form, before, samples)
    known = [chunk for chunk in (layout.metadata if layout else before) if chunk.name in _READERS]
    for chunk in known[:_MAX_TAGS]:
        yield _READERS[chunk.name](view.at(chunk.start, min(chunk.size, _MAX_TAG_BYTES)))


def from_flac(view: FileView) -> Iterator[RecordingInfo]:
    """Yield what a FLAC file has kept of the WAV file that it was made from."""
    offset = 4
    for _ in range(_MAX_TAGS):
        header = view.at(offset, 4).ljust(4, b"\x80")
        kind = header[0] & 0x7F
        size = int.from_bytes(header[1:])
        if kind in {_FLAC_APPLICATION, _FLAC_COMMENTS}:
            body = view.at(offset + 4, min(size, _MAX_TAG_BYTES))
            if kind == _FLAC_COMMENTS:
                yield from _from_comments(body)
            elif body.startswith(b"riff") and body[4:8] in _READERS:  # --keep-foreign-metadata
                yield _READERS[body[4:8]](body[12:])
        if header[0] & 0x80:  # the last block
            return
        offset += 4 + size


def _from_comments(body: bytes) -> Iterator[RecordingInfo]:
    comments = {}
    offset = 8 + int.from_bytes(body[:4], "little")  # past the encoder's name and the count
    while offset + 4 <= len(body):
        size = int.from_bytes(body[offset : offset + 4], "little")
        offset += 4 + size
        key, _, value = body[offset - size : offset].partition(b"=")
        comments[key.lower()] = value
    yield from (tags.from_guano(text) for text in comments.values() if b"GUANO|Version" in text)
    yield tags.from_audiomoth(body)
    # The second pair is FFmpeg's names for the first.
    for date, time in ((b"origination_date", b"origination_time"), (b"date", b"creation_time")):
        yield tags.from_origination(comments.get(date, b""), comments.get(time, b""))
