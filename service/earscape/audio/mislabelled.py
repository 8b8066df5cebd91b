"""Refusing bytes that are not the headerless samples that they are said to be.

Any bytes can be read as samples, and most then sound like loud noise. But loud noise is real audio
too, so a stream is refused only on positive signs of another encoding.
"""

from earscape.audio.containers.signatures import HEAD_BYTES, format_name
from earscape.audio.enums import Encoding
from earscape.audio.fingerprints import FINGERPRINTS
from earscape.errors import InvalidOptionError

_CONTAINERS = {b"RIFF": "RIFF", b"OggS": "Ogg", b"fLaC": "FLAC"}
_SEGMENT_BYTES = 1 << 14
_FIRST_CHECKS = (HEAD_BYTES, 2048)  # for streams that are shorter than a segment
_SEGMENTS_CHECKED = 4


class EncodingCheck:
    """Inspects the first segments of a stream that are not blank.

    It looks at fixed offsets, so its verdict does not depend on how the stream is chunked.
    """

    def __init__(self, encoding: Encoding, channels: int) -> None:
        self._encoding = encoding
        self._channels = channels
        self._segment = b""
        self._inspected = b""
        self._first_checks = list(_FIRST_CHECKS)
        self._segments_left = _SEGMENTS_CHECKED

    def push(self, chunk: bytes) -> None:
        """Take in the next bytes of the stream.

        Raises:
            InvalidOptionError: They are in another encoding.
        """
        offset = 0
        while self._segments_left and offset < len(chunk):
            due = self._first_checks[0] if self._first_checks else _SEGMENT_BYTES
            wanted = due - len(self._segment)
            self._segment += chunk[offset : offset + wanted]
            offset += wanted
            if len(self._segment) == due:
                self._inspect()

    def _inspect(self) -> None:
        segment = self._segment
        if len(segment) == HEAD_BYTES:
            if name := format_name(segment) or _CONTAINERS.get(segment[:4]):
                raise self._refusal(f"has a header ({name})")
        else:
            self._check(segment)
        if self._first_checks:
            del self._first_checks[0]
            return
        self._segment = b""
        if not _is_blank(segment):
            self._inspected += segment
            self._segments_left -= 1
        if not self._segments_left:  # faint signs need more bytes
            self._check(self._inspected)
            self._inspected = b""

    def _check(self, data: bytes) -> None:
        if not _is_blank(data) and (kind := FINGERPRINTS[self._encoding](data, self._channels)):
            raise self._refusal(f"looks like {kind}")

    def _refusal(self, finding: str) -> InvalidOptionError:
        return InvalidOptionError(
            f"This audio {finding}, but its encoding is given as {self._encoding}. State the true "
            "encoding of headerless samples, or convert them. Post a whole file without encoding, "
            "sample_rate and channels; in a stream, send its samples alone."
        )


def _is_blank(data: bytes) -> bool:
    return data[8:] == data[:-8]
