"""Opening untrusted files with FFmpeg, within bounds."""

from contextlib import suppress
from functools import cache
from typing import Any

import av
from av.container import InputContainer

from earscape.audio.containers import signatures
from earscape.errors import DamagedAudioError, EarscapeError, UnsupportedAudioError

# Left to itself FFmpeg follows a playlist in an upload to other files and hosts.
_FORMATS = (
    "wav,w64,aiff,caf,au,nistsphere,flac,wv,ape,mp3,aac,loas,ac3,eac3,amr,qcp,dss,"
    "mov,matroska,ogg,asf,avi,flv,mpeg,mpegts"
)
# PyAV 18 refuses tags that are not UTF-8 unless told otherwise. 19 has no need of the argument.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
_PROPRIETARY = {
    b"WAac": "Wildlife Acoustics' WAC format; convert it to WAV with Kaleidoscope",
    b"\x03ds2": "the DS2 dictation format; export it as WAV",
    b"#!SILK": "the SILK format; convert it to WAV",
    b"\x02#!SILK": "the SILK format; convert it to WAV",
}


def open_audio(file: Any, head: bytes = b"", **options: str) -> InputContainer:
    """Open a file that has an audio track, and ignore its other tracks.

    Args:
        file: An object with `read`, and `seek` and `tell` if it has them.
        head: The file's first bytes, to explain a refusal with.
        **options: More options for FFmpeg's demuxer.

    Raises:
        UnsupportedAudioError: The format or the codec is not known.
        DamagedAudioError: An MP4 file has no index.
    """
    options |= {
        "format_whitelist": _FORMATS,
        "protocol_whitelist": "none",
        "codec_whitelist": _audio_decoders(),  # or opening a file decodes its pictures
    }
    form = "wav" if signatures.WAV.match(head) else None
    if form:
        options["ignore_length"] = "1"  # the caller has found the true one
    try:
        container: InputContainer = av.open(file, "r", form, container_options=options, **ANY_TAGS)
    except (av.FFmpegError, OSError, ValueError) as error:
        raise _unopened(head) from error
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    if not tracks:
        container.close()
        raise _no_decoder(head)
    for stream in container.streams:
        if stream is not tracks[0]:
            stream.discard = av.stream.Discard.all
    return container


def audio_track(container: InputContainer) -> av.AudioStream:
    """Return the first audio track that can be decoded."""
    return next(track for track in container.streams.audio if track.codec_context is not None)


@cache
def _audio_decoders() -> str:
    codecs = []
    for name in av.codecs_available:
        with suppress(ValueError):  # only an encoder
            codecs.append(av.Codec(name, "r"))
    return ",".join(codec.name for codec in codecs if codec.type == "audio")


def _unopened(head: bytes) -> EarscapeError:
    if signatures.MP4.match(head):
        return DamagedAudioError(
            "This M4A or MP4 file has no index, so it was cut off before it was finished; "
            "send the whole file."
        )
    for start, advice in _PROPRIETARY.items():
        if head.startswith(start):
            return UnsupportedAudioError(f"There is no decoder for {advice}.")
    return UnsupportedAudioError(
        "This is not audio in a known format, or its header is damaged. Send WAV, FLAC, MP3, "
        "M4A, AAC, Ogg, WebM, AMR or CAF; headerless samples need encoding and sample_rate."
    )


def _no_decoder(head: bytes) -> UnsupportedAudioError:
    if signatures.WAV.match(head):
        return UnsupportedAudioError(
            "This WAV file is compressed with a codec that has no decoder, as Wildlife Acoustics' "
            "W4V is; convert it to plain WAV with its maker's software, such as Kaleidoscope."
        )
    return UnsupportedAudioError("The file has no audio track in a known codec.")
