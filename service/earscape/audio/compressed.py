"""Everything that is not plain samples behind a sound header, through FFmpeg."""

from collections.abc import Callable, Iterator
from itertools import chain, groupby
from threading import Lock
from types import SimpleNamespace
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import InputContainer

from earscape.audio.anonymous import Anonymous
from earscape.audio.arrays import Floats
from earscape.audio.blocks import BLOCK_SAMPLES, Block
from earscape.audio.limits import Limits
from earscape.errors import DamagedAudioError, EmptyAudioError, UnsupportedAudioError

# Left to itself FFmpeg follows a playlist in an upload to other files and hosts.
_CONTAINER_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,caf,au,flac,wv,mp3,aac,mov,matroska,ogg,amr,asf",
    "protocol_whitelist": "none",
}
# PyAV 18 refuses tags that are not UTF-8 unless told otherwise. 19 has no need of the argument.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
# Files joined with `cat`, and tags in odd places, cost a packet or two. More is real damage.
_MAX_BAD_PACKETS_PER_MINUTE = 4
# AMR marks a pause with packets this small, which FFmpeg does not decode.
_PAUSE_PACKET_BYTES = 6
_SILENCE_SAMPLES = 8192
_FULL_SCALE = {"flt": 1, "s16": 2**15, "s32": 2**31}
# Browsers' timestamps jitter; a longer step is audio that was paused or lost.
_MIN_GAP_S = 0.25
# PyAV lets go of the GIL several times a packet. Threads that decode at once hand it back and
# forth so often that together they are half as fast as one, so they take turns, a block each.
_ONE_DECODER = Lock()


def read_compressed(file: BinaryIO, limits: Limits) -> Iterator[Block]:
    """Yield the first audio track, at the rate and channel count that it starts with."""
    is_mp4 = file.read(8)[4:] == b"ftyp"
    file.seek(0)
    blocks = _read(_open(Anonymous(file), is_mp4=is_mp4), limits, BLOCK_SAMPLES)
    while True:
        with _ONE_DECODER:
            block = next(blocks, None)
        if block is None:
            return
        yield block


def read_pipe(read: Callable[[int], bytes], limits: Limits) -> Iterator[Block]:
    """Yield audio that is still being recorded, with little delay."""
    return _read(_open(SimpleNamespace(read=read), probesize="4096"), limits, 2048)


def _read(container: InputContainer, limits: Limits, block_samples: int) -> Iterator[Block]:
    with container:
        try:
            yield from _to_blocks(_frames(container), limits, block_samples)
        except (av.FFmpegError, OSError, ValueError) as error:
            raise DamagedAudioError(
                "The file is damaged and cannot be decoded to its end; export it again."
            ) from error


def _open(file: Any, *, is_mp4: bool = False, **more: str) -> InputContainer:
    try:
        options = _CONTAINER_OPTIONS | more
        container: InputContainer = av.open(file, "r", container_options=options, **_ANY_TAGS)
    except (av.FFmpegError, OSError, ValueError) as error:
        if is_mp4:
            raise DamagedAudioError(
                "This M4A or MP4 file has no index, so it was cut off before it was finished; "
                "send the whole file."
            ) from error
        raise UnsupportedAudioError(
            "This is not audio in a known format, or its header is damaged. Send WAV, FLAC, MP3, "
            "M4A, AAC, Ogg, WebM, AMR or CAF; headerless samples need encoding and sample_rate."
        ) from error
    if not container.streams.audio or container.streams.audio[0].codec_context is None:
        container.close()
        raise UnsupportedAudioError("The file has no audio track in a known codec.")
    return container


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """Yield frames, with silence for what is lost, so that times stay true and holes show."""
    stream = container.streams.audio[0]
    heard_s, bad_packets = 0.0, 0
    expected_s = None
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError as error:
            bad_packets += packet.size > _PAUSE_PACKET_BYTES
            if bad_packets > _MAX_BAD_PACKETS_PER_MINUTE * (1 + heard_s // 60):
                raise DamagedAudioError(
                    f"The audio is damaged near {heard_s:.1f} s; export it again."
                ) from error
            yield from _silence(float((packet.duration or 0) * packet.time_base), stream)
            expected_s = None
            continue
        for frame in frames:
            time_s, length_s = frame.time, frame.samples / frame.rate
            if expected_s is not None and time_s is not None and time_s - expected_s > _MIN_GAP_S:
                yield from _silence(time_s - expected_s, stream)
            expected_s = None if time_s is None else time_s + length_s
            heard_s += length_s
            frame.pts = None  # the resampler would fill or trim by timestamps too
            yield frame
    if not heard_s:
        raise EmptyAudioError("The file has a header but no samples that can be decoded.")


def _silence(seconds: float, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    samples = round(seconds * stream.rate)
    for start in range(0, samples, _SILENCE_SAMPLES):
        frame = av.AudioFrame("fltp", stream.layout, min(_SILENCE_SAMPLES, samples - start))
        for plane in frame.planes:
            plane.update(bytes(plane.buffer_size))
        frame.rate = stream.rate
        yield frame


def _to_blocks(
    frames: Iterator[av.AudioFrame], limits: Limits, block_samples: int
) -> Iterator[Block]:
    first = next(frames)
    layout, rate_hz, channels = first.layout, first.rate, first.layout.nb_channels
    limits.check(rate_hz, channels, first.samples)
    # PyAV's resampler keeps its buffers until Python next collects cycles, long after a request.
    # Given the format that it has already, it passes frames on and makes none.
    form = first.format if first.format.packed.name in _FULL_SCALE else "flt"
    # A resampler takes one kind of frame, and joined files change kind midway.
    for _, run in groupby(chain([first], frames), lambda f: (f.format.name, f.layout.name, f.rate)):
        resampler = av.AudioResampler(form, layout, rate_hz)
        for frame in chain(_gathered(run, block_samples // channels), [None]):
            for whole in resampler.resample(frame):
                yield Block(_as_floats(whole), rate_hz)


def _as_floats(frame: av.AudioFrame) -> Floats:
    """Return (samples, channels)."""
    values = frame.to_ndarray().astype(np.float32, copy=False)
    values /= _FULL_SCALE[frame.format.packed.name]
    return values.T if frame.format.is_planar else values.reshape(frame.samples, -1)


def _gathered(frames: Iterator[av.AudioFrame], samples: int) -> Iterator[av.AudioFrame]:
    """Join short frames, since each block costs more than decoding a packet."""
    queue = av.AudioFifo()
    for frame in frames:
        queue.write(frame)
        while whole := queue.read(samples):
            yield whole
    if rest := queue.read():
        yield rest
