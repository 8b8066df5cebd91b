"""The features of each channel, for a detector that must not miss what only one of them hears.

Many recordings repeat one microphone on two channels. So all channels start in one lane, and a
channel gets a lane of its own only when its samples first differ. The new lane is warmed up on the
last seconds of audio, so that it goes on from the very frame that the old one has reached.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.features.frames import NO_FRAMES, Frames
from earscape.features.kinds import AudioFeatures
from earscape.features.stream import FeatureStream

MAX_SEPARATE_CHANNELS = 4
# More than a resampler and a frame hold back together.
_WARM_UP_S = 2


class ChannelFrames(NamedTuple):
    """The next frames of one lane."""

    frames: Frames
    channel: int | None = None  # None if there were too many to keep apart
    split_from: int | None = None  # the channel that it was the same as at first


@dataclass
class _Lane:
    stream: FeatureStream
    channel: int | None
    split_from: int | None = None
    ahead: Frames = NO_FRAMES  # frames that another lane does not have yet
    repeated: int = 0  # warm-up frames that are still to be dropped

    def add(self, frames: Frames) -> None:
        self.ahead = self.ahead.then(frames[self.repeated :])
        self.repeated = max(0, self.repeated - len(frames))


class ChannelStreams:
    """Extracts features in one lane, or in one for each distinct channel, all at the same pace.

    Args:
        features: What to extract.
        options: The gain, and a channel if the caller chose one.
        limits: What the audio must keep to.
        each_channel: Whether to keep up to `MAX_SEPARATE_CHANNELS` apart.
        offset_s: The time of the first sample.
    """

    def __init__(
        self,
        features: AudioFeatures,
        options: AudioOptions,
        limits: Limits,
        *,
        each_channel: bool = False,
        offset_s: float = 0,
    ) -> None:
        # A level is that of one microphone, so there is none where each is searched.
        self._new_stream = partial(FeatureStream, features, limits, a_weighted=not each_channel)
        self._gain_db = options.gain_db
        self._offset_s = offset_s
        self._frame_hop_s = features.frame_hop_s
        self._lanes = [_Lane(self._open(options.channel, 0), options.channel)]
        self._each_channel = each_channel
        self._may_separate = each_channel and options.channel is None
        self._twins: dict[int, _Lane] = {}  # the channels that are still in another's lane
        self._recent: Floats = np.empty((0, 0), np.float32)
        self._rate_hz = 0  # of the recent samples
        self._samples = 0
        self._frames = 0

    @property
    def first(self) -> FeatureStream:
        """The stream that has heard the audio from its start."""
        return self._lanes[0].stream

    @property
    def clipped(self) -> bool:
        """Whether any channel in use is clipped."""
        return any(lane.stream.mono.clipped for lane in self._lanes)

    def set_gain(self, gain_db: float) -> None:
        """Apply another gain to the frames that are still to come."""
        self._gain_db = gain_db
        for lane in self._lanes:
            lane.stream.gain_db = gain_db

    def push(self, block: Block) -> list[ChannelFrames]:
        """Return the frames that this block completes in every lane."""
        if self._may_separate:
            self._start(block.samples.shape[1])
        if self._twins and self._samples and block.rate_hz != self._rate_hz:
            # From here on, the recent samples could warm no lane up.
            self._lanes += [self._warmed_up(*twin, self._rate_hz) for twin in self._twins.items()]
            self._twins = {}
        if self._twins:
            self._split(block)
            self._remember(block)
        for lane in self._lanes:
            lane.add(lane.stream.push(block))
        return self._take()

    def finish(self) -> list[ChannelFrames]:
        """Return the frames that were held back."""
        for lane in self._lanes:
            lane.add(lane.stream.finish())
        return self._take()

    def _open(self, channel: int | None, start_s: float) -> FeatureStream:
        return self._new_stream(channel, self._gain_db, self._offset_s + start_s)

    def _start(self, channels: int) -> None:
        self._may_separate = False
        if channels <= MAX_SEPARATE_CHANNELS:
            self._lanes = [_Lane(self._open(0, 0), 0)]
            self._twins = dict.fromkeys(range(1, channels), self._lanes[0])
            self._recent = np.empty((0, channels), np.float32)

    def _split(self, block: Block) -> None:
        """Move each channel that differs in this block to a new lane, or to its twin's."""
        new: list[_Lane] = []
        for channel, old in list(self._twins.items()):
            candidates = [old, *(lane for lane in new if lane.split_from == old.channel)]
            samples = block.samples[:, channel]
            for lane in candidates:
                if np.array_equal(samples, block.samples[:, lane.channel]):
                    self._twins[channel] = lane
                    break
            else:
                del self._twins[channel]
                new.append(self._warmed_up(channel, old, block.rate_hz))
        self._lanes += new

    def _warmed_up(self, channel: int, old: _Lane, rate_hz: int) -> _Lane:
        forgotten = self._samples - len(self._recent)
        first_frame = math.ceil(forgotten / rate_hz / self._frame_hop_s)
        start_s = first_frame * self._frame_hop_s
        repeated = self._frames + len(old.ahead) - first_frame
        lane = _Lane(self._open(channel, start_s), channel, old.channel, old.ahead, repeated)
        samples = self._recent[round(start_s * rate_hz) - forgotten :]
        lane.add(lane.stream.push(Block(samples, rate_hz)))
        return lane

    def _remember(self, block: Block) -> None:
        kept = _WARM_UP_S * block.rate_hz
        self._recent = np.concatenate([self._recent, block.samples[-kept:]])[-kept:]
        self._rate_hz = block.rate_hz
        self._samples += len(block.samples)

    def _take(self) -> list[ChannelFrames]:
        count = min(len(lane.ahead) for lane in self._lanes)
        self._frames += count
        taken = []
        for lane in self._lanes:
            channel = lane.channel if self._each_channel else lane.stream.mono.channel
            taken.append(ChannelFrames(lane.ahead[:count], channel, lane.split_from))
            lane.ahead = lane.ahead[count:] if count < len(lane.ahead) else NO_FRAMES
        return taken
