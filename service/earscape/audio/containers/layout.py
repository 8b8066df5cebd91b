"""Where the samples are in a file of chunks, whatever its header claims.

A recorder that loses power leaves a size of zero or an old one, a size past 4 GiB wraps around,
and `cat` puts one file after another. So a size is believed only if what follows the samples is
the end, metadata or another file. Otherwise the samples run on until one of those is found.
"""

import re
from dataclasses import dataclass

from earscape.audio.containers import chunks
from earscape.audio.containers.chunks import Chunk, ChunkFormat
from earscape.audio.containers.signatures import HEAD_BYTES, ID3, format_name
from earscape.audio.containers.view import FileView

_METADATA = re.compile(
    rb"LIST|list|guan|wamd|bext|iXML|axml|_PMX|id3 |ID3 |cue |smpl|JUNK|junk|PAD |FLLR|PEAK|levl"
    rb"|MARK|ANNO|COMT|NAME|AUTH|APPL|COMM|info|pakt|free"
)
_STRAY_BYTES = 512  # too few to be worth hearing, such as an ID3v1 tag
_TRAILER_SEARCH_BYTES = 1 << 16


@dataclass(frozen=True)
class Layout:
    """The first of the files in a view."""

    form: ChunkFormat
    metadata: list[Chunk]
    samples_start: int
    samples_end: int
    end: int
    """Where to start looking for another file."""


def read_header(view: FileView, form: ChunkFormat) -> tuple[list[Chunk], Chunk | None]:
    """Return the chunks before the samples, and the samples as the header describes them."""
    before: list[Chunk] = []
    for chunk in form.walk(view, form.first_chunk):
        if chunk.name != form.samples_chunk:
            before.append(chunk)
            continue
        size = chunk.size
        if size == 0xFFFFFFFF and before and before[0].name == b"ds64":  # RF64
            size = int.from_bytes(view.at(before[0].start + 8, 8), "little")
        skipped = 4 if form is chunks.CAF else 0  # a count of edits
        if form is chunks.AIFF:
            skipped = 8 + int.from_bytes(view.at(chunk.start, 4))
        return before, Chunk(chunk.name, chunk.start + skipped, max(0, size - skipped))
    return before, None


def claimed_layout(
    view: FileView, form: ChunkFormat, before: list[Chunk], samples: Chunk
) -> Layout | None:
    """Return the layout if the header's size proves right, which takes only a few reads."""
    for samples_end in range(samples.start + samples.size, view.size + 1, 2**32):
        after, end = _trailer(view, form, samples_end + -samples.size % form.alignment)
        if _ends_file(view, end):
            return Layout(form, before + after, samples.start, samples_end, end)
        if after and _METADATA.match(after[0].name):  # and then something unknown
            return Layout(form, before + after, samples.start, samples_end, samples_end)
        if _ends_file(view, samples_end):  # without its padding
            return Layout(form, before, samples.start, samples_end, samples_end)
    return None


def read_layout(view: FileView, form: ChunkFormat) -> Layout | None:
    """Return the layout of the first file in a view, or None if it has no chunk of samples."""
    before, samples = read_header(view, form)
    if samples is None:
        return None
    if layout := claimed_layout(view, form, before, samples):
        return layout
    claimed_end = samples.start + samples.size
    end = view.find(form.signature, samples.start)
    if claimed_end < end and samples.size and _is_padded(view.between(0, end), claimed_end):
        return Layout(form, before, samples.start, claimed_end, end)
    samples_end = _start_of_trailer(view.between(0, end), form, samples.start)
    return Layout(form, before, samples.start, samples_end, end)


def _trailer(view: FileView, form: ChunkFormat, offset: int) -> tuple[list[Chunk], int]:
    """Return the whole chunks from an offset on, and where they and any ID3 tag end."""
    found: list[Chunk] = []
    for chunk in form.walk(view, offset):
        cut_off = chunk.start + chunk.size > view.size and not _METADATA.match(chunk.name)
        if cut_off or format_name(view.at(chunk.start - form.header.size, HEAD_BYTES)):
            break
        found.append(chunk)
        offset = chunk.start + chunk.size
        if not format_name(view.at(offset, HEAD_BYTES)):
            offset = form.end_of(chunk)
    if offset < view.size and ID3.match(tag := view.at(offset, 10)):
        offset += 10 + sum(byte << 7 * place for place, byte in enumerate(tag[:5:-1]))
    return found, min(offset, view.size)


def _ends_file(view: FileView, offset: int) -> bool:
    return offset >= view.size or format_name(view.at(offset, HEAD_BYTES)) is not None


def _is_padded(view: FileView, claimed_end: int) -> bool:
    """Whether only a few stray bytes or zeros follow, unless the zeros continue a silence."""
    if view.size - claimed_end <= _STRAY_BYTES:
        return True
    content_end = view.end_of_content()
    return claimed_end - _STRAY_BYTES < content_end <= claimed_end + _STRAY_BYTES


def _start_of_trailer(view: FileView, form: ChunkFormat, samples_start: int) -> int:
    """Return the first offset from which chunks of metadata run exactly to the end."""
    start = max(samples_start, view.size - _TRAILER_SEARCH_BYTES)
    matches = _METADATA.finditer(view.at(start, _TRAILER_SEARCH_BYTES))
    for _, match in zip(range(16), matches, strict=False):
        after, _ = _trailer(view, form, start + match.start())
        if after and 0 <= view.size - after[-1].start - after[-1].size < form.alignment:
            return start + match.start()
    return view.size
