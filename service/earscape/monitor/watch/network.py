"""RTSP and HTTP streams. A URL's secrets go to FFmpeg and nowhere else."""

import re
import ssl
import time
from collections.abc import Generator, Iterable, Iterator
from urllib.parse import parse_qsl, urlencode, urlsplit

from earscape.audio.blocks import Block
from earscape.audio.conform import conformed
from earscape.audio.gaps import Gaps
from earscape.audio.limits import Limits
from earscape.errors import InvalidOptionError, UnreachableError, UnsupportedAudioError

SCHEMES = ("rtsp", "rtsps", "http", "https")

_TIMEOUT_S = 10
_BLOCK_S = 1
_LIVE_WAIT_S = 0.1  # a block that took this long to come was no backlog
_REST_SHARE = 0.75
_OPTIONS = {
    "protocol_whitelist": "rtsp,rtsps,rtp,http,https,tcp,tls,crypto",  # a playlist may name files
    "rtsp_transport": "tcp",
    "allowed_media_types": "audio",
    "tls_verify": "1",
    "analyzeduration": "500000",
    "probesize": "32768",
}


def without_secrets(url: str) -> str:
    """Return a stream's URL without its user, its password, or parameters that could be keys.

    Only a parameter of one or two digits is kept, such as the channel that tells cameras apart.

    Raises:
        InvalidOptionError: It is no stream's URL. The message quotes none of it.
    """
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or "@" in parts.path + parts.query + parts.fragment:
        raise InvalidOptionError(
            f"A stream's URL is SCHEME://[USER:PASSWORD@]HOST[:PORT]/PATH, with one of "
            f"{', '.join(SCHEMES)}. Write any / ? # or @ in a password as %2F %3F %23 or %40."
        )
    path = re.sub(r"[^/]*=.*", "", parts.path, flags=re.DOTALL)  # some cameras take parameters here
    numbers = [pair for pair in parse_qsl(parts.query) if re.fullmatch(r"\d\d?", pair[1])]
    query = f"?{urlencode(numbers)}" if numbers else ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}{query}"


def stream_blocks(url: str) -> Generator[Block]:
    """Connect to a stream, and yield its audio about a second at a time until it ends.

    Raises:
        EarscapeError: It cannot be opened, has no audio, breaks or stalls.
    """
    # FFmpeg takes 0.1 s and 30 MB to load, which a watcher of folders can spare.
    import av  # noqa: PLC0415
    import certifi  # noqa: PLC0415

    from earscape.audio.ffmpeg import ANY_TAGS  # noqa: PLC0415
    from earscape.audio.packets import PacketDecoder  # noqa: PLC0415

    options = _OPTIONS | {"ca_file": ssl.get_default_verify_paths().cafile or certifi.where()}
    try:
        with av.open(url, "r", container_options=options, timeout=_TIMEOUT_S, **ANY_TAGS) as stream:
            track = next((t for t in stream.streams.audio if t.codec_context is not None), None)
            if track is None:
                raise UnsupportedAudioError("The stream has no audio in a known codec.")
            block_samples = round(_BLOCK_S * max(track.rate * track.channels, 8000))
            decoder = PacketDecoder(track, Gaps(0), Limits(), block_samples)
            yield from in_bursts(conformed(decoder.blocks(stream.demux(track))))
    # PyAV's own messages quote the URL, so they are neither used nor chained.
    except av.ExitError:
        raise UnreachableError(f"Nothing came for {_TIMEOUT_S} s.") from None
    except av.FFmpegError as error:
        raise UnreachableError(f"{error.strerror}.") from None


def in_bursts(blocks: Iterable[Block]) -> Iterator[Block]:
    """Rest while most of the next block arrives, which delays none of it.

    Waking for each packet would cost several times as much as analysing it.
    """
    asked_s = time.monotonic()
    for block in blocks:
        came_s = time.monotonic()
        yield block
        if came_s - asked_s > _LIVE_WAIT_S:
            length_s = min(_BLOCK_S, len(block.samples) / block.rate_hz)
            time.sleep(max(0, came_s + _REST_SHARE * length_s - time.monotonic()))
        asked_s = time.monotonic()
