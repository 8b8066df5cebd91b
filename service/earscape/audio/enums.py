"""The encodings of audio that has no header."""

from enum import StrEnum


class Encoding(StrEnum):
    """How headerless samples are stored."""

    PCM_S16LE = "pcm_s16le"
    PCM_F32LE = "pcm_f32le"


class StreamEncoding(StrEnum):
    """How a live stream's audio is stored."""

    PCM_S16LE = "pcm_s16le"
    PCM_F32LE = "pcm_f32le"
    OPUS = "opus"
