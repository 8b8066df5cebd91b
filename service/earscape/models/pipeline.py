"""The one path from audio or features to scored windows, for every task, for files and streams."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.source import Audio
from earscape.features.adjustable import AdjustableReader
from earscape.features.channels import ChannelFrames
from earscape.features.frames import Frames
from earscape.features.windows import Windower, Windows
from earscape.io.stages import timed
from earscape.models.foreground import wearer_speaking
from earscape.models.scored import AudioInfo, PipelineConfig, Scored

# A run of the model has a fixed cost, which a file can spread over many windows. Past this many
# frames, a run no longer fits in the processor's cache.
_FILE_BATCH_WINDOWS = 24
_FILE_BATCH_FRAMES = 2000
# Channels this close count as equal, and the first is named, whatever the rounding.
_TIE = 1e-3


@dataclass
class _Lane:
    """The state of one channel's windows."""

    windower: Windower
    history: Floats | None = None


class Pipeline:
    """Scores one recording or live stream, in memory that does not grow with its length.

    Args:
        config: The model, and what its task wants of it.
        options: How to read audio.
        limits: What the audio must keep to.
        live: Score each window as soon as it is whole, rather than in batches.
        offset_s: The time of the first sample.
    """

    def __init__(
        self,
        config: PipelineConfig,
        options: AudioOptions,
        limits: Limits,
        *,
        live: bool = False,
        offset_s: float = 0,
    ) -> None:
        manifest = config.model.manifest
        self.reader = AdjustableReader(
            manifest.features,
            options,
            limits,
            each_channel=config.each_channel,
            mask_column=config.mask_column,
            offset_s=offset_s,
        )
        batch = min(_FILE_BATCH_WINDOWS, 1 + _FILE_BATCH_FRAMES // manifest.hop_frames)
        self._frame_hop_s = manifest.features.frame_hop_s
        windower = Windower(
            manifest.window_frames,
            manifest.hop_frames,
            self._frame_hop_s,
            1 if live else batch,
            config.max_gap_s,
        )
        self.level_offset_db = config.level_offset_db
        self._config = config
        self._offset_s = offset_s
        self._lanes = [_Lane(windower)]
        self._channels: list[int | None] = [None]
        self._silent = True

    @property
    def audio_info(self) -> AudioInfo:
        """The facts about all that has been scored."""
        reader = self.reader
        duration_s = round(reader.duration_s, 3)
        return AudioInfo(duration_s, self._silent, reader.clipped, reader.level_dbfs)

    def read(self, source: Audio) -> Iterator[Scored]:
        """Yield the windows of a whole recording."""
        yield from timed("model", self._read(source))

    def push(self, block: Block) -> list[Scored]:
        """Return the windows that a block of audio completes."""
        return self._push(self.reader.push(block))

    def finish(self) -> list[Scored]:
        """Return the last windows, once the blocks have ended."""
        return self._push(self.reader.finish()) + self._finish()

    def _read(self, source: Audio) -> Iterator[Scored]:
        for lanes in timed("features", self.reader.read(source)):
            yield from self._push(lanes)
        yield from self._finish()

    def _push(self, given: Sequence[ChannelFrames]) -> list[Scored]:
        self._channels = [lane.channel for lane in given]
        for new in given[len(self._lanes) :]:
            twin = self._lanes[self._channels.index(new.split_from)]
            self._lanes.append(replace(twin, windower=copy(twin.windower)))
        pairs = zip(self._lanes, given, strict=True)
        return self._score([lane.windower.push(self._calibrated(x.frames)) for lane, x in pairs])

    def _calibrated(self, frames: Frames) -> Frames:
        if frames.powers is None or not self.level_offset_db:
            return frames
        return replace(frames, powers=frames.powers * np.float32(10 ** (self.level_offset_db / 10)))

    def _finish(self) -> list[Scored]:
        end_s = self._offset_s + self.reader.duration_s
        return self._score([lane.windower.finish(end_s) for lane in self._lanes])

    def _score(self, runs_by_lane: Sequence[list[Windows]]) -> list[Scored]:
        scored = []
        for runs in zip(*runs_by_lane, strict=True):
            each = list(map(self._run, self._lanes, self._channels, runs))
            scored.append(each[0] if len(each) == 1 else _highest(each))
            self._silent = self._silent and bool(scored[-1].silent.all())
        return scored

    def _run(self, lane: _Lane, channel: int | None, windows: Windows) -> Scored:
        config = self._config
        values = windows.values if config.mean is None else windows.values - config.mean
        output = config.model.run(values, lane.history)
        lane.history = output.next_history
        return Scored(
            windows.starts_s,
            windows.ends_s,
            windows.silent,
            output.scores,
            unknown=np.zeros(len(windows), "f4") if output.unknown is None else output.unknown,
            snr_db=output.snr_db,
            embeddings=output.embedding,
            channels=None if channel is None else [channel] * len(windows),
            wearer_speaking=wearer_speaking(windows, config.foreground_detector),
            padding_s=windows.padding * self._frame_hop_s,
            powers=windows.powers,
        )


def _highest(lanes: Sequence[Scored]) -> Scored:
    """Take each window from the channel whose first label scores highest."""
    scores = np.array([np.where(lane.silent, -1, lane.scores[:, 0]) for lane in lanes])
    best = np.argmax(scores >= scores.max(axis=0) - _TIE, axis=0)

    def chosen(arrays: Sequence[object]) -> NDArray[Any]:
        return np.asarray(np.array(arrays)[best, np.arange(len(best))])

    first = lanes[0]
    return replace(
        first,
        silent=chosen([lane.silent for lane in lanes]),
        scores=chosen([lane.scores for lane in lanes]),
        unknown=chosen([lane.unknown for lane in lanes]),
        embeddings=None if first.embeddings is None else chosen([x.embeddings for x in lanes]),
        channels=chosen([lane.channels for lane in lanes]).tolist(),
    )
