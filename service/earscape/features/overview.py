"""A spectrogram and a level curve of any length of audio, in a bounded number of columns."""

from collections.abc import Iterable, Iterator

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block
from earscape.audio.level import FLOOR_DBFS
from earscape.audio.limits import Limits
from earscape.audio.mono import MonoStream
from earscape.features.logmel import LogMelSettings

OVERVIEW_FEATURES = LogMelSettings(
    frame_samples=512, hop_samples=320, bands=96, low_hz=50, high_hz=7800
)

_MOST_COLUMNS = 2000
_LEAST_RANGE = 3  # 26 dB, so that a steady sound is not drawn as a storm


class Overview:
    """Averages frames into columns, and doubles their width whenever there are too many."""

    def __init__(self) -> None:
        self._extract = OVERVIEW_FEATURES.extractor()
        self._unframed = np.empty(0, np.float32)
        self._frames_a_column = 1
        # Each row has the bands, and then the power.
        self._columns = np.empty((0, OVERVIEW_FEATURES.bands + 1), np.float32)
        self._waiting = self._columns

    @property
    def column_s(self) -> float:
        """The time that each column stands for."""
        return self._frames_a_column * OVERVIEW_FEATURES.frame_hop_s

    def push(self, samples: Floats) -> None:
        """Take more mono samples, at the rate of `OVERVIEW_FEATURES`."""
        samples = np.concatenate([self._unframed, samples])
        bands = self._extract(samples)  # (frames, bands)
        hop = OVERVIEW_FEATURES.hop_samples
        framed, self._unframed = np.split(samples, [len(bands) * hop])
        power = framed.reshape(-1, hop).var(axis=1)  # (frames,)
        self._waiting = np.concatenate([self._waiting, np.column_stack([bands, power])])
        self._fill_columns()

    def shades(self) -> bytes:
        """Return each column's bands, lowest first, from 0 for the faintest to 255."""
        bands = self._columns[:, :-1]
        audible = bands[self._columns[:, -1] > 0]  # digital silence would take up all the range
        if not audible.size:
            return bytes(bands.size)
        faint, loud = np.quantile(audible, (0.03, 0.998))
        shades = (bands - faint) / max(loud - faint, _LEAST_RANGE)
        return bytes((255 * shades.clip(0, 1)).astype(np.uint8).tobytes())

    def levels_dbfs(self) -> list[float]:
        """Return each column's RMS level."""
        power = self._columns[:, -1].astype(float).clip(min=10 ** (FLOOR_DBFS / 10))
        return list((10 * np.log10(power)).round(1).tolist())

    def _fill_columns(self) -> None:
        while count := min(
            len(self._waiting) // self._frames_a_column, _MOST_COLUMNS - len(self._columns)
        ):
            whole, self._waiting = np.split(self._waiting, [count * self._frames_a_column])
            self._columns = np.concatenate([self._columns, _means(whole, self._frames_a_column)])
            if len(self._columns) == _MOST_COLUMNS:
                self._columns = _means(self._columns, 2)
                self._frames_a_column *= 2


def overview_of(blocks: Iterable[Block], limits: Limits, span_s: tuple[float, float]) -> Overview:
    """Return the overview of a span of a recording.

    Raises:
        EarscapeError: The audio cannot be read, or has less than 0.1 s in the span.
    """
    overview = Overview()
    mono = MonoStream(OVERVIEW_FEATURES.sample_rate_hz, limits)
    for samples in excerpt(blocks, mono, span_s):
        overview.push(samples)
    return overview


def excerpt(
    blocks: Iterable[Block], mono: MonoStream, span_s: tuple[float, float]
) -> Iterator[Floats]:
    """Yield the samples in a span, through `mono`, and decode nothing after its end."""
    start_s, end_s = span_s
    position = 0
    for block in blocks:
        first = max(0, round(start_s * block.rate_hz) - position)
        last = round(min(end_s * block.rate_hz - position, len(block.samples)))
        position += len(block.samples)
        if first < last:
            yield mono.push(Block(block.samples[first:last], block.rate_hz))
        if position >= end_s * block.rate_hz:
            break
    yield mono.finish()


def _means(rows: Floats, size: int) -> Floats:
    return np.asarray(rows.reshape(-1, size, rows.shape[1]).mean(axis=1))
