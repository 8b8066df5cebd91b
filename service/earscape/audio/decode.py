"""A file's bytes to blocks of samples."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import soundfile

from earscape.audio.anonymous import Anonymous
from earscape.audio.blocks import BLOCK_SAMPLES, Block
from earscape.audio.limits import Limits
from earscape.audio.pcm import PcmDecoder, PcmFormat
from earscape.errors import EmptyAudioError

# libsndfile is the quickest on plain samples, but misreads some compressed files without an error.
_PLAIN_STARTS = (b"RIFF", b"RIFX", b"RF64", b"riff", b"caff", b"FORM", b".snd", b"NIST")
_PLAIN_SUBTYPES = ("PCM_", "FLOAT", "DOUBLE", "ULAW", "ALAW")


def decode(file: BinaryIO, limits: Limits, pcm: PcmFormat | None = None) -> Iterator[Block]:
    """Yield the audio in a seekable file, whose format is told by content and never by name."""
    if not (start := file.read(4)):
        raise EmptyAudioError("There is no audio: the file or request body is empty.")
    file.seek(0)
    if pcm:
        decoder = PcmDecoder(pcm)
        while chunk := file.read(BLOCK_SAMPLES * 2):
            decoder.add(chunk)
            yield decoder.take()
    elif sound := _open_plain(file, start):
        with sound:
            limits.check(sound.samplerate, sound.channels, sound.frames)
            yield from _read_plain(sound)
    else:
        # Imported here because FFmpeg takes 0.1 s and 30 MB to load, which WAV files can spare.
        from earscape.audio.compressed import read_compressed  # noqa: PLC0415

        file.seek(0)
        yield from read_compressed(file, limits)


def _open_plain(file: BinaryIO, start: bytes) -> soundfile.SoundFile | None:
    # Shown an MP3, libsndfile writes its decoder's remarks to standard error.
    if not start.startswith(_PLAIN_STARTS):
        return None
    try:
        sound = soundfile.SoundFile(Anonymous(file))
    except soundfile.LibsndfileError:
        return None
    # An interrupted recorder leaves a length of 0, and libsndfile believes it.
    if sound.subtype.startswith(_PLAIN_SUBTYPES) and sound.frames:
        return sound
    sound.close()
    return None


def _read_plain(sound: soundfile.SoundFile) -> Iterator[Block]:
    # NumPy scales 16-bit samples several times faster than libsndfile does.
    dtype, scale = ("int16", 2**-15) if sound.subtype == "PCM_16" else ("float32", 1.0)
    count = BLOCK_SAMPLES // sound.channels
    while len(samples := sound.read(count, dtype, always_2d=True)):
        with np.errstate(invalid="ignore"):  # NaN is refused further on, by name
            scaled = samples * np.float32(scale)
        yield Block(scaled, sound.samplerate)
        if len(samples) < count:  # the end, and even an empty read is slow
            return
