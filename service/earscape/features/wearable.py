"""A wearable's frames, from its audio or from the features that it kept instead."""

import io
from collections.abc import Iterable, Iterator

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.limits import Limits
from earscape.audio.source import Audio, opened, read_blocks
from earscape.errors import EmptyAudioError, FeatureMismatchError, InvalidOptionError
from earscape.features.descriptors import DescriptorSettings
from earscape.features.files import holds_features, read_features
from earscape.features.frames import TimedFrames, regular_times
from earscape.features.kinds import NamedFeatures
from earscape.features.stream import FeatureStream
from earscape.tasks.options import EgocentricOptions


class WearableReader:
    """Reads one recording. Its length and clipping are known once it has been read."""

    def __init__(self, features: NamedFeatures, options: EgocentricOptions, limits: Limits) -> None:
        self.features, self._options, self._limits = features, options, limits
        self.duration_s = 0.0
        self.clipped = False

    def read(self, source: Audio) -> Iterator[TimedFrames]:
        """Yield frames. An array is audio if there is a `sample_rate`, and features otherwise."""
        if isinstance(source, np.ndarray):
            if self._options.sample_rate:
                yield from self._from_audio(source)
                return
            source = _as_npy(source)
        with opened(source) as file:
            if self._options.encoding or not holds_features(file):
                yield from self._from_audio(file)
                return
            if self._options.gain_db or self._options.channel is not None:
                raise InvalidOptionError("gain_db and channel apply to audio, not to features.")
            first_s = None
            for frames in read_features(
                file, self.features, self._limits, self._options.mask_column
            ):
                first_s = frames.times_s[0] if first_s is None else first_s
                self.duration_s = float(frames.times_s[-1] - first_s) + self.features.frame_hop_s
                yield frames

    def _from_audio(self, audio: Audio) -> Iterator[TimedFrames]:
        blocks = read_blocks(audio, self._options, self._limits)
        if not isinstance(self.features, DescriptorSettings):
            next(blocks, None)  # what is not audio at all has a cause of its own
            raise FeatureMismatchError(
                "This is audio, but the model takes features made by another program: "
                f"{', '.join(self.features.columns[:4])} and so on. Send those instead."
            )
        if self._options.mask_column:
            raise InvalidOptionError("mask_column applies to features, not to audio.")
        listener = FeatureStream(self.features, self._options, self._limits)
        count = 0
        for frames in listener.listen(blocks):
            times_s = regular_times(count, len(frames.values), self.features.frame_hop_s)
            count += len(times_s)
            yield TimedFrames(frames.values, times_s)
        self.duration_s, self.clipped = listener.duration_s, listener.clipped


def mean_frame(stream: Iterable[TimedFrames]) -> Floats:
    """Return the mean of each feature."""
    total, count = np.zeros(()), 0
    for frames in stream:
        total, count = total + frames.values.sum(axis=0, dtype=np.float64), count + len(frames)
    if not count:
        raise EmptyAudioError("There are no frames to take a participant's mean of.")
    return (total / count).astype(np.float32)


def _as_npy(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
