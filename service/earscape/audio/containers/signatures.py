"""How the files of each format begin."""

import re

HEAD_BYTES = 64
"""Enough of a file to match any signature."""


def _signature(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern, re.DOTALL)


# Each is long enough not to occur by chance in terabytes of samples.
WAV = _signature(rb"R(?:IFF|F64)....WAVE")
BIG_ENDIAN_WAV = _signature(rb"RIFX....WAVE")
W64 = _signature(rb"riff\x2e\x91\xcf\x11\xa5\xd6")
AIFF = _signature(rb"FORM....AIF[FC]")
CAF = _signature(rb"caff\0\x01\0\0desc")
AU = _signature(rb"\.snd\0\0..\0*.{1,4}\0\0\0")
FLAC = _signature(rb"fLaC[\0\x80]\0\0\x22")
OGG = _signature(rb"OggS\0\x02\0{8}")
MATROSKA = _signature(rb"\x1a\x45\xdf\xa3.{1,40}?(?:webm|matroska)")
MP4 = _signature(rb"\0\0..ftyp")
AMR = _signature(rb"#!AMR(?:-WB)?\n")
ASF = _signature(rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11")
WAVPACK = _signature(rb"wvpk.....\x04......\0{4}....")
ID3 = _signature(rb"ID3[\x02-\x04]\0.[\0-\x7f]{4}")
GZIP = _signature(rb"\x1f\x8b\x08[\0-\x1f]....[\0\x02\x04][\0-\x13\xff]")

_NAMES = {
    WAV: "WAV",
    BIG_ENDIAN_WAV: "WAV",
    W64: "W64",
    AIFF: "AIFF",
    CAF: "CAF",
    AU: "AU",
    FLAC: "FLAC",
    OGG: "Ogg",
    MATROSKA: "WebM or Matroska",
    MP4: "M4A or MP4",
    AMR: "AMR",
    ASF: "WMA",
    WAVPACK: "WavPack",
    ID3: "MP3 or AAC",
    GZIP: "gzip",
}


def format_name(head: bytes) -> str | None:
    """Return the name of the format whose files begin with these bytes, if there is one."""
    return next((name for signature, name in _NAMES.items() if signature.match(head)), None)
