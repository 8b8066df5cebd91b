"""Where a compressed file ends, when others or zeros follow it.

FFmpeg stops at the end of the first file without a word, or takes what follows for damage. AAC
and transport streams need no help with joins, as each of their frames stands alone.
"""

import re

from earscape.audio.containers import signatures
from earscape.audio.containers.signatures import HEAD_BYTES, format_name
from earscape.audio.containers.view import FileView
from earscape.io.cancellation import until_cancelled

_FOUND_BY_SEARCH = (
    signatures.FLAC,
    signatures.MATROSKA,
    signatures.AMR,
    signatures.ASF,
    signatures.AU,
    signatures.WAVPACK,
)
_LATER_OGG_PAGE = re.compile(rb"OggS\0[\0\x01\x04\x05]")
_XING_FRAME = re.compile(rb"\xff[\xe0-\xff]..\0{9,32}(?:Xing|Info)", re.DOTALL)
_MAX_BOXES = 500_000
_OWN_ZEROS = 2048  # a file's last frame may end in zeros of its own


def end_of_first(view: FileView, head: bytes) -> int:
    """Return where the second file in a view starts, or the view's size if there is none."""
    if signatures.MP4.match(head):
        return _end_of_boxes(view)
    if signatures.OGG.match(head):  # each of a file's tracks has a first page
        return view.find(signatures.OGG, view.find(_LATER_OGG_PAGE, 0))
    if signatures.ID3.match(head) or _XING_FRAME.match(head):
        return _end_of_mp3(view)
    signature = next((found for found in _FOUND_BY_SEARCH if found.match(head)), None)
    return view.find(signature, 1) if signature else view.size


def without_padding(view: FileView, head: bytes) -> FileView:
    """Cut off the zeros that a recorder's preallocation or a card's recovery leaves."""
    if signatures.MP4.match(head) or signatures.AU.match(head):  # the zeros may be samples
        return view
    own_zeros = 0 if signatures.AMR.match(head) else _OWN_ZEROS  # to AMR, zeros are frames
    return view.between(0, view.end_of_content() + own_zeros)


def _end_of_mp3(view: FileView) -> int:
    """Find the second Xing frame, without which each file's padding would be heard as time."""
    first = view.find(_XING_FRAME, 0)
    second = view.find(_XING_FRAME, first + 1)
    return view.between(0, second).find(signatures.ID3, first) if second < view.size else second


def _end_of_boxes(view: FileView) -> int:
    offset = 0
    for _ in until_cancelled(range(_MAX_BOXES)):
        header = view.at(offset, HEAD_BYTES)
        if offset and format_name(header) and not signatures.ID3.match(header):
            return offset
        size = int.from_bytes(header[:4])
        if size == 1:
            size = int.from_bytes(header[8:16])
        if size < 8:
            break
        offset += size
    return view.size
