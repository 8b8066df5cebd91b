"""Recognising a compressed stream from anywhere within it, by its frames."""

import re
from collections.abc import Callable

_RUN = 5  # frames in a row, each of which is a chance of 1 in 10,000 at most
_MP3_KBPS = {
    True: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    False: (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160),
}
_MP3_SYNC = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_AAC_SYNC = re.compile(rb"\xff[\xf0\xf1\xf8\xf9]")
_OGG_PAGE = re.compile(rb"OggS\0[\0-\x07]")
_WEBM_BLOCK = re.compile(rb"\xa3(?:[\x80-\xff]|[\x40-\x47].)\x81..[\0\x80]", re.DOTALL)
_TRANSPORT_PACKETS = re.compile(rb"\x47(?:.{187}\x47){9}", re.DOTALL)


def stream_name(data: bytes) -> str | None:
    """Return the name of the format whose frames these bytes hold, if there is one."""
    if _OGG_PAGE.search(data):
        return "Ogg"
    if len(_WEBM_BLOCK.findall(data)) >= 2 * _RUN:
        return "WebM"
    if _TRANSPORT_PACKETS.search(data):
        return "an MPEG transport stream"
    if _has_run(data, _MP3_SYNC, _mp3_frame_bytes):
        return "MP3"
    return "AAC" if _has_run(data, _AAC_SYNC, _aac_frame_bytes) else None


def _has_run(data: bytes, sync: re.Pattern[bytes], frame_bytes: Callable[[bytes], int]) -> bool:
    """Whether some frames in a row each end where the next one starts."""
    for match in sync.finditer(data):
        offset = match.start()
        for _ in range(_RUN):
            header = data[offset : offset + 6]
            if len(header) < 6 or not header.startswith(match[0]) or frame_bytes(header) < 7:
                break
            offset += frame_bytes(header)
        else:
            return True
    return False


def _mp3_frame_bytes(header: bytes) -> int:
    version = header[1] >> 3 & 3
    bit_rate_index = header[2] >> 4
    rate_index = header[2] >> 2 & 3
    if not 1 <= bit_rate_index <= 14 or rate_index == 3:
        return 0
    is_mpeg1 = version == 3
    rate_hz = (44100, 48000, 32000)[rate_index] // {3: 1, 2: 2, 0: 4}[version]
    samples = 1152 if is_mpeg1 else 576
    padding = header[2] >> 1 & 1
    return samples * 125 * _MP3_KBPS[is_mpeg1][bit_rate_index - 1] // rate_hz + padding


def _aac_frame_bytes(header: bytes) -> int:
    return int.from_bytes(header[3:6]) >> 5 & 0x1FFF
