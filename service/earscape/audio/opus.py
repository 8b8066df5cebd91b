"""Opus packets without a container, as phones and browsers stream them."""

from collections.abc import Iterable

import av
import numpy as np

from earscape.audio.blocks import Block
from earscape.audio.packets import as_floats
from earscape.errors import DamagedAudioError, InvalidOptionError

_RATE_HZ = 48000  # a packet decodes at this rate, whatever it was encoded from


class OpusDecoder:
    """Turns packets into blocks."""

    def __init__(self, channels: int) -> None:
        if channels > 2:
            raise InvalidOptionError(f"Opus packets have 1 or 2 channels, not {channels}.")
        self._codec = av.CodecContext.create("opus", "r")
        self._codec.layout = "stereo" if channels == 2 else "mono"
        self._held = av.AudioFifo()

    @property
    def held_s(self) -> float:
        """The length of what has been added and not yet taken."""
        return self._held.samples / _RATE_HZ

    def split(self, chunk: bytes) -> Iterable[bytes]:
        """Leave a packet whole."""
        return [chunk] if chunk else []

    def add(self, packet: bytes) -> None:
        """Decode one packet, and hold its samples."""
        if packet.startswith((b"OggS", b"\x1a\x45\xdf\xa3", b"OpusHead", b"OpusTags")):
            raise DamagedAudioError(
                "This is an Ogg or WebM file or its header; send one bare Opus packet a message."
            )
        try:
            frames = self._codec.decode(av.Packet(packet))
        except av.FFmpegError as error:
            raise DamagedAudioError("This is not an Opus packet; send one a message.") from error
        for frame in frames:
            frame.pts = None
            self._held.write(frame)

    def take(self) -> Block:
        """Return the samples."""
        if frame := self._held.read():
            return Block(as_floats(frame), _RATE_HZ)
        return Block(np.empty((0, self._codec.layout.nb_channels), np.float32), _RATE_HZ)
