"""The chunks of WAV, W64, AIFF and CAF files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from struct import Struct
from typing import NamedTuple

from earscape.audio.containers import signatures
from earscape.audio.containers.view import FileView

_MAX_CHUNKS = 1000
_NAME = re.compile(rb"[ -~]{4}")


class Chunk(NamedTuple):
    """Where a chunk's body is, according to its header."""

    name: bytes
    start: int
    size: int


@dataclass(frozen=True)
class ChunkFormat:
    """How a format lays out its chunks."""

    signature: re.Pattern[bytes]
    first_chunk: int
    header: Struct  # the name and the size
    alignment: int
    samples_chunk: bytes
    counted_header_bytes: int = 0

    def end_of(self, chunk: Chunk) -> int:
        """Return where the next chunk starts."""
        return chunk.start + chunk.size + -chunk.size % self.alignment

    def walk(self, view: FileView, offset: int) -> Iterator[Chunk]:
        """Yield chunks from an offset, until the bytes are not a chunk's header."""
        for _ in range(_MAX_CHUNKS):
            header = view.at(offset, self.header.size + 1)
            if not _NAME.match(header) and _NAME.match(header, 1):  # a stray padding byte
                header = header[1:]
                offset += 1
            if len(header) < self.header.size or not _NAME.match(header):
                return
            name, size = self.header.unpack_from(header)
            chunk = Chunk(name, offset + self.header.size, max(0, size - self.counted_header_bytes))
            yield chunk
            offset = chunk.start + chunk.size
            # Some writers leave out the padding after a chunk of odd size.
            if self.alignment > 2:
                offset = self.end_of(chunk)


WAV = ChunkFormat(signatures.WAV, 12, Struct("<4sI"), 2, b"data")
W64 = ChunkFormat(signatures.W64, 40, Struct("<4s12xQ"), 8, b"data", counted_header_bytes=24)
AIFF = ChunkFormat(signatures.AIFF, 12, Struct(">4sI"), 2, b"SSND")
CAF = ChunkFormat(signatures.CAF, 8, Struct(">4sQ"), 1, b"data")
_BIG_ENDIAN_WAV = ChunkFormat(signatures.BIG_ENDIAN_WAV, 12, Struct(">4sI"), 2, b"data")


def chunk_format(head: bytes) -> ChunkFormat | None:
    """Return the format of the file that begins with these bytes, if it is made of chunks."""
    forms = (WAV, W64, AIFF, CAF, _BIG_ENDIAN_WAV)
    return next((form for form in forms if form.signature.match(head)), None)
