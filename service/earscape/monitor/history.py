"""The latest audio of a stream, from which clips are cut."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
import soxr
from numpy.typing import NDArray

from earscape.audio.blocks import Block
from earscape.audio.options import AudioOptions
from earscape.errors import FeatureMismatchError
from earscape.features.kinds import ExternalFeatures
from earscape.models.model import Model
from earscape.monitor.store.clips import Clip

EXCERPT_S = 16.0
"""The most of one event that a clip holds."""
MARGIN_S = 2.0

_KEPT_S = 30
_RATE_HZ = 16000  # no bundled model hears more than this holds


class AudioHistory:
    """Keeps the last 30 s as 16-bit samples, which is about 1 MB for each channel.

    Args:
        model: Clips have at least its rate, if the audio does.
        options: Clips get their gain and channel, and so are what the model heard.

    Raises:
        FeatureMismatchError: The model takes no audio.
    """

    def __init__(self, model: Model, options: AudioOptions) -> None:
        features = model.manifest.features
        if isinstance(features, ExternalFeatures):
            raise FeatureMismatchError(f"The model {model.name} takes features, not audio.")
        self._rate_hz = max(_RATE_HZ, features.sample_rate_hz)
        self._scale = np.float32(2**15 * 10 ** (options.gain_db / 20))
        self._channel = options.channel
        self._resampler: soxr.ResampleStream | None = None
        self._pieces: deque[NDArray[np.int16]] = deque()  # each (samples, channels)
        self._first = 0  # the numbers of the first sample that is kept, and of the next to come
        self._next = 0

    def push(self, block: Block) -> None:
        """Take more audio."""
        samples = block.samples if self._channel is None else block.samples[:, [self._channel]]
        self._rate_hz = min(self._rate_hz, block.rate_hz)
        if block.rate_hz != self._rate_hz:
            self._resampler = self._resampler or soxr.ResampleStream(
                block.rate_hz, self._rate_hz, samples.shape[1]
            )
            samples = self._resampler.resample_chunk(np.ascontiguousarray(samples))
        self._pieces.append((samples * self._scale).round().clip(-32768, 32767).astype(np.int16))
        self._next += len(samples)
        while self._next - self._first - len(self._pieces[0]) > _KEPT_S * self._rate_hz:
            self._first += len(self._pieces.popleft())

    def cut(self, start_s: float, end_s: float, channel: int | None = None) -> Clip | None:
        """Return as much of a stretch and its margins as is still kept, if any is.

        Args:
            start_s: From the start of the stream.
            end_s: Likewise.
            channel: The one to take. The default is the strongest.
        """
        first = max(self._first, round((start_s - MARGIN_S) * self._rate_hz))
        last = min(self._next, round((end_s + MARGIN_S) * self._rate_hz))
        own_start_s = max(0, start_s - first / self._rate_hz)
        own_end_s = min(end_s, last / self._rate_hz) - first / self._rate_hz
        if own_end_s <= own_start_s:
            return None
        samples = np.concatenate(self._pieces)[first - self._first : last - self._first]
        if samples.shape[1] == 1:
            channel = 0
        elif channel is None:
            channel = int(samples.std(axis=0).argmax())
        mono = samples[:, channel].copy()
        return Clip(mono, self._rate_hz, round(own_start_s, 3), round(own_end_s, 3))


def slices(block: Block, seconds: float = 4) -> list[Block]:
    """Cut a block, so that an event is noticed while its start is still in the history."""
    step = round(seconds * block.rate_hz)
    starts = range(0, len(block.samples), step)
    return [Block(block.samples[start : start + step], block.rate_hz) for start in starts]


def between(blocks: Iterable[Block], from_s: float, until_s: float) -> Iterator[Block]:
    """Yield the part of some audio that lies between two times."""
    passed = 0
    for block in blocks:
        first = max(0, round(from_s * block.rate_hz) - passed)
        last = round(until_s * block.rate_hz) - passed
        if last <= 0:
            return
        if first < len(block.samples):
            yield Block(block.samples[first:last], block.rate_hz)
        passed += len(block.samples)
