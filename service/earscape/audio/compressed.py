"""Everything that is not plain samples behind a sound header, through FFmpeg."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from types import SimpleNamespace

import av
from av.container import InputContainer

from earscape.audio.blocks import BLOCK_SAMPLES, AudioShape, Block
from earscape.audio.conform import conformed
from earscape.audio.containers.signatures import HEAD_BYTES
from earscape.audio.containers.view import FileView
from earscape.audio.feeder import Feeder
from earscape.audio.ffmpeg import audio_track, open_audio
from earscape.audio.gaps import Gaps
from earscape.audio.holes import UNTIMED_FORMATS, AudioPacket, retimed, start_s
from earscape.audio.limits import Limits
from earscape.audio.offsets import flattened
from earscape.audio.packets import PacketDecoder
from earscape.errors import DamagedAudioError

_INDEXED = ("mov", "ogg", "flac", "matroska")  # their last packet can be found by seeking
_PIPE_BLOCK_SAMPLES = 2048
_PIPE_BYTES = 1 << 30  # a pipe has no size, and may rightly pause for long


class CompressedDecoder:
    """Decodes the first audio track of a file."""

    def __init__(self, view: FileView) -> None:
        self._view = view
        self._feeder = Feeder(view)

    def shape(self) -> AudioShape | None:
        """Return the shape, by the packets' times, since headers are often wrong about it."""
        with self._feeder.checked(), _as_damage(), self._open() as container:
            track = audio_track(container)
            packets = self._packets(container)
            first = next(packets, None)
            if first is None or first.pts is None:
                return None
            tick = track.time_base or 0
            name = container.format.name
            if name.startswith(_INDEXED) and container.duration:
                container.seek(max(0, container.duration - 5 * av.time_base))
                packets = self._packets(container)
            if name.startswith((*_INDEXED, *UNTIMED_FORMATS)):
                ends = (p.pts + (p.duration or 0) for p in packets if p.pts)
                duration_s = float(max(ends, default=0) * tick) - start_s(container, first)
            else:  # a transport stream's clock may start again
                ticks = (first.duration or 0) + sum(packet.duration or 0 for packet in packets)
                duration_s = float(ticks * tick)
            codec = track.codec_context
            shape = AudioShape(duration_s, codec.sample_rate, codec.layout.nb_channels)
        return shape if min(shape) > 0 else None

    def blocks(self, limits: Limits) -> Iterator[Block]:
        """Yield the audio."""
        with self._feeder.checked():
            container = self._open()
        with container:
            blocks = self._decode(container, limits)
            while True:
                with self._feeder.checked(), _as_damage():
                    self._feeder.wait_for_turn()
                    block = next(blocks, None)
                if block is None:
                    return
                yield block

    def _decode(self, container: InputContainer, limits: Limits) -> Iterator[Block]:
        track = audio_track(container)
        packets = self._packets(container)
        if (first := next(packets, None)) is None:
            return
        decoder = PacketDecoder(track, Gaps(self._view.size), limits, BLOCK_SAMPLES)
        blocks = decoder.blocks(chain([first], packets), start_s(container, first))
        yield from blocks if track.codec_context.codec.lossless else flattened(blocks)

    def _open(self) -> InputContainer:
        self._view.seek(0)
        return open_audio(self._feeder, self._view.at(0, HEAD_BYTES))

    def _packets(self, container: InputContainer) -> Iterator[AudioPacket]:
        packets = container.demux(audio_track(container))
        if container.format.name in UNTIMED_FORMATS:
            packets = retimed(packets, self._view)
        try:
            for packet in packets:
                self._feeder.barren_bytes = 0
                yield packet
        except av.FFmpegError:
            # Some demuxers take what is left of a file's padding for damage.
            tail = self._view.at(max(0, self._view.size - HEAD_BYTES), HEAD_BYTES)
            if any(tail) or self._view.tell() < self._view.size:
                raise


def read_pipe(read: Callable[[int], bytes], limits: Limits) -> Iterator[Block]:
    """Yield audio that is still being recorded, with little delay."""
    with open_audio(SimpleNamespace(read=read), probesize="4096") as container, _as_damage():
        track = audio_track(container)
        decoder = PacketDecoder(track, Gaps(_PIPE_BYTES), limits, _PIPE_BLOCK_SAMPLES)
        yield from conformed(decoder.blocks(container.demux(track)))


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError, ValueError) as error:
        raise DamagedAudioError(
            "The file is damaged and cannot be decoded to its end; export it again."
        ) from error
