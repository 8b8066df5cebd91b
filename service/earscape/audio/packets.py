"""A track's packets to blocks of samples."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block, silence
from earscape.audio.gaps import ROUNDING_S, Gaps
from earscape.audio.holes import AudioPacket
from earscape.audio.limits import Limits
from earscape.errors import LimitExceededError

_FULL_SCALE = {"u8": 2**7, "s16": 2**15, "s32": 2**31, "s64": 2**63}
_MAX_PACKETS_PER_S = 2000  # five times as many as the shortest Opus packets
_FREE_PACKETS = 10_000


class PacketDecoder:
    """Decodes a track, with silence for what is lost, so that times stay true and holes show.

    Frames are joined into blocks, since each block costs more than decoding a packet.
    """

    def __init__(
        self, track: av.AudioStream, gaps: Gaps, limits: Limits, block_samples: int
    ) -> None:
        self._track = track
        self._gaps = gaps
        self._limits = limits
        self._block_samples = block_samples
        self._queue = av.AudioFifo()
        self._rate_hz = 0
        self._channels = 0

    def blocks(
        self, packets: Iterable[AudioPacket], start_s: float | None = None
    ) -> Iterator[Block]:
        """Yield the audio from a timestamp on, at whatever rate and width each stretch has."""
        decode = self._track.codec_context.decode
        tick_s = float(self._track.time_base or 0)
        heard_s = 0.0
        expected_s = start_s
        for count, packet in enumerate(packets):
            if count > _FREE_PACKETS + _MAX_PACKETS_PER_S * heard_s:
                raise LimitExceededError(
                    "The file's packets hold almost no audio; export it again."
                )
            try:
                frames = decode(packet)
            except av.FFmpegError:
                self._gaps.count_bad_packet(packet.size, heard_s)
                lost_s = min((packet.duration or 0) * tick_s, 1)
                if self._rate_hz and expected_s is not None:
                    expected_s += lost_s
                    heard_s += lost_s
                    yield from self._silence(lost_s)
                continue
            for frame in frames:
                if not self._rate_hz:
                    self._start(frame)
                pts = frame.pts
                time_s = (expected_s or 0) if pts is None else pts * tick_s
                if expected_s is not None and abs(time_s - expected_s) > ROUNDING_S:
                    samples_per_s = self._rate_hz * self._channels
                    yield from self._silence(
                        self._gaps.silence_s(time_s - expected_s, samples_per_s)
                    )
                frame.pts = None  # or the queue insists on timestamps without gaps
                try:
                    self._queue.write(frame)
                except ValueError:  # the format has changed
                    yield from self._flush()
                    self._start(frame)
                    self._queue.write(frame)
                length_s = frame.samples / self._rate_hz
                expected_s = time_s + length_s
                heard_s += length_s
                if self._queue.samples * self._channels >= self._block_samples:
                    yield from self._flush()
        yield from self._flush()

    def _start(self, frame: av.AudioFrame) -> None:
        self._rate_hz = frame.rate
        self._channels = frame.layout.nb_channels
        self._limits.check(self._rate_hz, self._channels, 0)
        self._queue = av.AudioFifo()

    def _flush(self) -> Iterator[Block]:
        if frame := self._queue.read():
            yield Block(as_floats(frame), self._rate_hz)

    def _silence(self, seconds: float) -> Iterator[Block]:
        if seconds:
            self._limits.check_duration(seconds)
            yield from self._flush()
            yield from silence(round(seconds * self._rate_hz), self._rate_hz, self._channels)


def as_floats(frame: av.AudioFrame) -> Floats:
    """Return a frame as (samples, channels), with full scale at 1."""
    with np.errstate(over="ignore", invalid="ignore"):  # these are refused further on, by name
        values = frame.to_ndarray().astype(np.float32, copy=False)
    kind = frame.format.packed.name
    if kind in _FULL_SCALE:
        values /= _FULL_SCALE[kind]
    if kind == "u8":
        values -= 1
    return values.T if frame.format.is_planar else values.reshape(frame.samples, -1)
