"""Everything that is not plain samples behind a sound header, through FFmpeg."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
            if container.format.name.startswith(_INDEXED) and container.duration:
                container.seek(max(0, container.duration - 5 * av.time_base))
                ends = (p.pts + (p.duration or 0) for p in self._packets(container) if p.pts)
                ticks = max(ends, default=0) - max(first.pts, 0)
            else:
                ticks = (first.duration or 0) + sum(packet.duration or 0 for packet in packets)
            shape = AudioShape(float(ticks * (track.time_base or 0)), track.rate, track.channels)
        return shape if min(shape) > 0 else None

    def blocks(self, limits: Limits) -> Iterator[Block]:
        """Yield the audio."""
        with self._feeder.checked():
            container = self._open()
        with container:
            gaps = Gaps(self._view.size)
            track = audio_track(container)
            decoder = PacketDecoder(track, gaps, limits, BLOCK_SAMPLES)
            blocks = decoder.blocks(self._packets(container))
            if not track.codec_context.codec.lossless:
                blocks = flattened(blocks)
            while True:
                with self._feeder.checked(), _as_damage():
                    self._feeder.wait_for_turn()
                    block = next(blocks, None)
                if block is None:
                    return
                yield block

    def _open(self) -> InputContainer:
        self._view.seek(0)
        return open_audio(self._feeder, self._view.at(0, HEAD_BYTES))

    def _packets(self, container: InputContainer) -> Iterator["av.Packet[av.AudioStream]"]:
        try:
            for packet in container.demux(audio_track(container)):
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
