"""The `fmt ` chunk of WAV and W64 files."""

from struct import Struct
from typing import NamedTuple

from earscape.audio.containers import chunks
from earscape.audio.containers.layout import Layout
from earscape.audio.containers.view import FileView

_FIELDS = Struct("<HHI4xHH")
_EXTENSIBLE = 0xFFFE
# By format tag and bits: libsndfile's name.
_SUBTYPES = {
    (1, 8): "PCM_U8",
    (1, 16): "PCM_16",
    (1, 24): "PCM_24",
    (1, 32): "PCM_32",
    (3, 32): "FLOAT",
    (3, 64): "DOUBLE",
    (6, 8): "ALAW",
    (7, 8): "ULAW",
}
SAMPLE_BYTES = {"PCM_S8": 1} | {subtype: bits // 8 for (_, bits), subtype in _SUBTYPES.items()}
"""The size of a sample of each uncompressed subtype."""


class SampleFormat(NamedTuple):
    """How uncompressed samples are stored, in libsndfile's terms."""

    rate_hz: int
    channels: int
    subtype: str
    endian: str

    @property
    def frame_bytes(self) -> int:
        """The size of one sample of every channel."""
        return SAMPLE_BYTES[self.subtype] * self.channels


def wave_format(view: FileView, layout: Layout) -> SampleFormat | None:
    """Return the format of a WAV or W64 file, if it is uncompressed and plainly described."""
    chunk = next((chunk for chunk in layout.metadata if chunk.name == b"fmt "), None)
    if chunk is None or not (layout.form is chunks.WAV or layout.form is chunks.W64):
        return None
    body = view.at(chunk.start, min(chunk.size, 26)).ljust(26, b"\0")
    tag, channels, rate_hz, frame_bytes, bits = _FIELDS.unpack_from(body)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(body[24:], "little")
    subtype = _SUBTYPES.get((tag, bits))
    if not (subtype and rate_hz and channels and frame_bytes == channels * bits // 8):
        return None
    return SampleFormat(rate_hz, channels, subtype, "LITTLE")
