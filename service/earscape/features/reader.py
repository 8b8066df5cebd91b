"""One recording's frames, from its audio or from the features that a wearable kept instead."""

import io
from collections.abc import Iterable, Iterator

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block
from earscape.audio.level import FLOOR_DBFS
from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.source import Audio, opened, read_blocks
from earscape.errors import (
    EmptyAudioError,
    FeatureMismatchError,
    InvalidOptionError,
    UnsupportedAudioError,
)
from earscape.features.channels import ChannelFrames, ChannelStreams
from earscape.features.files import read_features
from earscape.features.frames import Frames
from earscape.features.kinds import ExternalFeatures, Features, NamedFeatures
from earscape.io.cancellation import until_cancelled
from earscape.io.feature_files import holds_features
from earscape.io.stages import timed


class FrameReader:
    """Turns one recording, or one live stream's blocks, into frames.

    Args:
        features: What the model takes. Files of features are read if their columns have names.
        options: How to read audio.
        limits: What the recording must keep to.
        each_channel: Whether to keep the channels apart.
        mask_column: In a file of features, the column that says when the wearer speaks.
        offset_s: The time of the first sample.
    """

    def __init__(
        self,
        features: Features,
        options: AudioOptions,
        limits: Limits,
        *,
        each_channel: bool = False,
        mask_column: str | None = None,
        offset_s: float = 0,
    ) -> None:
        self._features = features
        self._options = options
        self._limits = limits
        self._mask_column = mask_column
        self._table_s = 0.0  # the length of a file of features
        self._each_channel = each_channel
        self._offset_s = offset_s
        self._streams: ChannelStreams | None = None

    @property
    def duration_s(self) -> float:
        """The length of what has been read."""
        return self._streams.first.mono.duration_s if self._streams else self._table_s

    @property
    def clipped(self) -> bool:
        """Whether the audio is clipped."""
        return bool(self._streams and self._streams.clipped)

    @property
    def level_dbfs(self) -> float:
        """The level of the audio. A file of features has none."""
        return self._streams.first.level_dbfs if self._streams else FLOOR_DBFS

    def push(self, block: Block) -> list[ChannelFrames]:
        """Return the frames that a block of audio completes."""
        return self._audio_streams().push(block)

    def finish(self) -> list[ChannelFrames]:
        """Return the last frames of audio."""
        return self._audio_streams().finish()

    def read(self, source: Audio) -> Iterator[list[ChannelFrames]]:
        """Yield a whole recording's frames.

        Args:
            source: Audio, or features. It is audio if the options have a `sample_rate`.

        Raises:
            EarscapeError: It cannot be read, or is not what the model takes.
        """
        features = self._features
        is_array = isinstance(source, np.ndarray)
        if self._options.sample_rate or (is_array and not isinstance(features, NamedFeatures)):
            yield from self._from_audio(source)
            return
        with opened(as_npy(source) if isinstance(source, np.ndarray) else source) as file:
            if isinstance(features, NamedFeatures) and holds_features(file):
                table = read_features(file, features, self._limits, self._mask_column)
                yield from self._from_table(table)
                return
            try:
                yield from self._from_audio(file)
            except UnsupportedAudioError as error:
                file.seek(0)
                if not holds_features(file):
                    raise
                raise UnsupportedAudioError(
                    "This is not audio, but text or an array. Send a recording; a wearable's "
                    "features go to the egocentric task."
                ) from error

    def frames(self, source: Audio) -> Iterator[Frames]:
        """Yield a whole recording's frames, if its channels are not kept apart."""
        return (lanes[0].frames for lanes in self.read(source))

    def _from_audio(self, audio: Audio) -> Iterator[list[ChannelFrames]]:
        blocks = read_blocks(audio, self._options, self._limits)
        for block in timed("decode", until_cancelled(blocks)):
            yield self.push(block)
        yield self.finish()

    def _from_table(self, table: Iterable[Frames]) -> Iterator[list[ChannelFrames]]:
        if self._options.gain_db or self._options.channel is not None:
            raise InvalidOptionError("gain_db and channel apply to audio, not to features.")
        first_s = None
        for frames in until_cancelled(timed("decode", table)):
            first_s = frames.times_s[0] if first_s is None else first_s
            self._table_s = float(frames.times_s[-1] - first_s) + self._features.frame_hop_s
            yield [ChannelFrames(frames)]

    def _audio_streams(self) -> ChannelStreams:
        if self._streams:
            return self._streams
        # Checked only once audio has been decoded: what is not audio has a cause of its own.
        if isinstance(self._features, ExternalFeatures):
            raise FeatureMismatchError(
                "This is audio, but the model takes features made by another program: "
                f"{', '.join(self._features.columns[:4])} and so on. Send those instead."
            )
        if self._mask_column:
            raise InvalidOptionError("mask_column applies to features, not to audio.")
        self._streams = ChannelStreams(
            self._features,
            self._options,
            self._limits,
            each_channel=self._each_channel,
            offset_s=self._offset_s,
        )
        return self._streams


def mean_frame(stream: Iterable[Frames]) -> Floats:
    """Return the mean of each feature.

    Raises:
        EmptyAudioError: There are no frames.
    """
    total = np.zeros(())
    count = 0
    for frames in filter(len, stream):
        total = total + frames.values.sum(axis=0, dtype=np.float64)
        count += len(frames)
    if not count:
        raise EmptyAudioError("There are no frames to take a participant's mean of.")
    return (total / count).astype(np.float32)


def as_npy(array: np.ndarray) -> bytes:
    """Return an array of features as a file's content."""
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
