"""One file for phones: fp16 weights, builtin operations only, and a waveform in."""

from collections.abc import Iterable

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from earscape.audio.arrays import Floats
from earscape.features.kinds import ExternalFeatures
from earscape_training.augment.effects import resample
from earscape_training.export.front_end import extract, samples_for
from earscape_training.export.serving import Serving, Tensors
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
        """Return the LiteRT file."""
        function = tf.function(self._score).get_concrete_function(self.input)
        # Left as variables, Keras's weights would be read at run time and never become fp16.
        frozen = convert_variables_to_constants_v2(function)
        converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen])
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.target_spec.supported_types = [tf.float16]
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS]
        return bytes(converter.convert())

    def compare(self, content: bytes, sounds: Iterable[Floats]) -> tuple[Floats, Floats]:
        """Return the file's scores, and the Keras model's on the service's own features."""
        interpreter = Interpreter(model_content=content, num_threads=1)
        interpreter.allocate_tensors()
        (source,) = interpreter.get_input_details()
        (result,) = interpreter.get_output_details()
        actual = []
        expected = []
        for sound in sounds:
            given, outputs = self._case(sound)
            interpreter.set_tensor(source["index"], given)
            interpreter.invoke()
            actual.append(interpreter.get_tensor(result["index"])[0])
            expected.append(outputs["scores"][-1])
        return np.array(actual), np.array(expected)

    def _score(self, given: tf.Tensor) -> tf.Tensor:
        features = self._features
        frames = given if isinstance(features, ExternalFeatures) else extract(given, features)
        history = [tf.zeros(spec.shape) for spec in self._serving.signature[1:]]
        return self._serving.serve(frames, *history)["scores"][-1:]

    def _case(self, sound: Floats) -> tuple[Floats, Tensors]:
        if isinstance(self._features, ExternalFeatures):
            given = frames = frames_of(sound, self._serving.manifest)
        else:
            given = np.resize(resample(sound, self._features.sample_rate_hz), self.input.shape)
            frames = self._features.extractor()(given)
        return given, next(self._serving.cases([frames]))[1]
