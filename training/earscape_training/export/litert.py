"""One file for phones: a waveform in, and the heads that MediaPipe's `AudioClassifier` shows."""

from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from earscape.audio.arrays import Floats
from earscape.features.kinds import ExternalFeatures
from earscape.tasks.results import UNKNOWN
from earscape_training.augment.effects import resample
from earscape_training.export.front_end import extract, samples_for
from earscape_training.export.metadata import classifier_metadata, with_label_files
from earscape_training.export.serving import Serving, Tensors
from earscape_training.export.tflite_file import litert_runner, to_litert
from earscape_training.export.trials import frames_of


class LiteRtExporter:
    """Scores the last window of a waveform that is as long as the model listens."""

    def __init__(self, serving: Serving) -> None:
        self._serving = serving
        self._features = serving.manifest.features
        self._frames = serving.manifest.history_frames + serving.manifest.window_frames
        if isinstance(self._features, ExternalFeatures):
            self.input = tf.TensorSpec((self._frames, self._features.width), name="frames")
        else:
            self.input = tf.TensorSpec(
                (samples_for(self._frames, self._features),), name="waveform"
            )

    def convert(self) -> bytes:
        """Return the LiteRT file. Its first output is the scores, and any second is `unknown`."""
        heads = {"scores": self._serving.manifest.label_names}
        if UNKNOWN in output_names(self._serving):
            heads[UNKNOWN] = [UNKNOWN]
        if isinstance(self._features, ExternalFeatures):
            return to_litert(self._score, [self.input], list(heads))
        metadata = classifier_metadata(self._features.sample_rate_hz, heads)
        return with_label_files(to_litert(self._score, [self.input], list(heads), metadata), heads)

    def compare(self, content: bytes, sounds: Iterable[Floats]) -> tuple[Floats, Floats]:
        """Return the file's scores, and the Keras model's on the service's own features."""
        run = litert_runner(content)
        actual = []
        expected = []
        for sound in sounds:
            given, outputs = self._case(sound)
            actual.append(run({self.input.name: given})["scores"][0])
            expected.append(outputs["scores"][-1])
        return np.array(actual), np.array(expected)

    def _score(self, given: tf.Tensor) -> dict[str, tf.Tensor]:
        features = self._features
        frames = given if isinstance(features, ExternalFeatures) else extract(given, features)
        history = [tf.zeros(spec.shape) for spec in self._serving.signature[1:]]
        outputs = self._serving.serve(frames, *history)
        return {name: tf.reshape(values[-1:], (1, -1)) for name, values in outputs.items()}

    def _case(self, sound: Floats) -> tuple[Floats, Tensors]:
        if isinstance(self._features, ExternalFeatures):
            given = frames = frames_of(sound, self._serving.manifest)
        else:
            given = np.resize(resample(sound, self._features.sample_rate_hz), self.input.shape)
            frames = self._features.extractor()(given)
        return given, next(self._serving.cases([frames]))[1]


def output_names(serving: Serving) -> set[str]:
    """Return the names of a network's outputs, with any that a correction adds."""
    return set(serving.function.get_concrete_function().structured_outputs)
