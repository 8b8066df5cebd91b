"""The codecs of live streams."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

from earscape.audio.blocks import Block
from earscape.audio.channels import check_channel
from earscape.audio.enums import Encoding, StreamEncoding
from earscape.audio.limits import Limits
from earscape.audio.pcm import PcmDecoder, PcmFormat
from earscape.errors import InvalidOptionError, LimitExceededError


class LiveDecoder(Protocol):
    """Collects the chunks of a live stream, and decodes them into blocks."""

    @property
    def held_s(self) -> float:
        """The length of the audio that has been added and not yet taken."""

    def split(self, chunk: bytes) -> Iterable[bytes]:
        """Cut a chunk into pieces for `add`, each a few milliseconds of work at most."""

    def add(self, chunk: bytes) -> None:
        """Hold a piece of the stream."""

    def take(self) -> Block:
        """Return the samples that are held, which may be none."""


def _open_pcm(encoding: Encoding, rate_hz: int, channels: int) -> LiveDecoder:
    return PcmDecoder(PcmFormat(encoding, rate_hz, channels))


def _open_opus(_rate_hz: int, channels: int) -> LiveDecoder:
    from earscape.audio.opus import OpusDecoder  # noqa: PLC0415 (FFmpeg is slow to load)

    return OpusDecoder(channels)


LIVE_CODECS: dict[StreamEncoding, Callable[[int, int], LiveDecoder]] = {
    StreamEncoding.PCM_S16LE: partial(_open_pcm, Encoding.PCM_S16LE),
    StreamEncoding.PCM_F32LE: partial(_open_pcm, Encoding.PCM_F32LE),
    StreamEncoding.OPUS: _open_opus,
}
"""How to make each encoding's decoder from a sample rate and a channel count."""


def open_live_decoder(
    encoding: StreamEncoding, rate_hz: int, channels: int, *, channel: int | None = None
) -> LiveDecoder:
    """Make the decoder of a live stream.

    Args:
        encoding: How the stream's audio is stored.
        rate_hz: The sample rate that the caller states.
        channels: The number of channels that the caller states.
        channel: The channel that the caller chose, if any.

    Returns:
        A decoder that holds nothing yet.

    Raises:
        InvalidOptionError: The rate, the channel count or the channel is out of range.
    """
    try:
        Limits().check(rate_hz, channels, 0)
    except LimitExceededError as error:  # in a config these are mistakes, not a size to reduce
        raise InvalidOptionError(str(error)) from error
    check_channel(channel, channels)
    return LIVE_CODECS[encoding](rate_hz, channels)
