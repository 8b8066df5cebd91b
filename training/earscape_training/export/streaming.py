"""A scene model one hop at a time, for a device that keeps its state between hops.

The state is one vector, of zeros at first. It holds the samples that the next frame overlaps, the
frames that the next window overlaps, the network's history, and a count of the first steps.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np
import tensorflow as tf

from earscape.audio.arrays import Floats
from earscape.features.logmel import LogMelSettings
from earscape.models.manifest import Manifest, SceneManifest
from earscape_training.augment.effects import resample
from earscape_training.export.front_end import extract
from earscape_training.export.litert import output_names
from earscape_training.export.onnx import to_onnx
from earscape_training.export.serving import Serving, Tensors
from earscape_training.export.tflite_file import to_litert
from earscape_training.nn.heads import OPTIONAL_HEADS


def streamed_features(manifest: Manifest) -> LogMelSettings | None:
    """Return the features of a model that can be exported to stream, and None for any other."""
    whole_hops = manifest.window_frames % manifest.hop_frames == 0
    if isinstance(manifest, SceneManifest) and isinstance(manifest.features, LogMelSettings):
        return manifest.features if whole_hops else None
    return None


class StreamingExporter:
    """Maps a hop of `waveform` and `state` to the newest window's outputs and `next_state`."""

    def __init__(self, serving: Serving, features: LogMelSettings) -> None:
        manifest = serving.manifest
        self._serving = serving
        self._features = features
        self._hop_frames = manifest.hop_frames
        self._hop_samples = manifest.hop_frames * features.hop_samples
        self._overlap_samples = features.frame_samples - features.hop_samples
        self._early_steps = manifest.window_frames // manifest.hop_frames - 1
        self._shapes = [
            (1,),
            (self._overlap_samples,),
            (manifest.window_frames - manifest.hop_frames, features.width),
            *(tuple(spec.shape) for spec in serving.signature[1:]),
        ]
        self._sizes = [math.prod(shape) for shape in self._shapes]
        self._signature = [
            tf.TensorSpec((self._hop_samples,), name="waveform"),
            tf.TensorSpec((sum(self._sizes),), name="state"),
        ]

    def as_litert(self) -> bytes:
        """Return the LiteRT file."""
        heads = [name for name in OPTIONAL_HEADS if name in output_names(self._serving)]
        return to_litert(self._step, self._signature, ["scores", *heads, "next_state"])

    def as_onnx(self) -> bytes:
        """Return the ONNX file."""
        return to_onnx(tf.function(self._step, autograph=False), self._signature, ())

    def compare(
        self, run: Callable[[Tensors], Tensors], sounds: Iterable[Floats]
    ) -> tuple[Floats, Floats]:
        """Return a file's scores, and the Keras model's on the service's own features."""
        actual = []
        expected = []
        for sound in sounds:
            samples = resample(sound, self._features.sample_rate_hz)
            steps = max(len(samples) // self._hop_samples, self._early_steps + 1)
            hops = np.resize(samples, (steps, self._hop_samples))
            state = np.zeros(sum(self._sizes), np.float32)
            for step, hop in enumerate(hops):
                outputs = run({"waveform": hop, "state": state})
                state = outputs["next_state"]
                if step >= self._early_steps:
                    actual.append(outputs["scores"])
            frames = self._features.extractor()(np.pad(hops.ravel(), (self._overlap_samples, 0)))
            expected.append(next(self._serving.cases([frames]))[1]["scores"])
        return np.concatenate(actual), np.concatenate(expected)

    def _step(self, waveform: tf.Tensor, state: tf.Tensor) -> dict[str, tf.Tensor]:
        parts = zip(tf.split(state, self._sizes), self._shapes, strict=True)
        steps, overlap, earlier, *history = (tf.reshape(part, shape) for part, shape in parts)
        samples = tf.concat([overlap, waveform], 0)
        new = extract(samples, self._features)  # (hop frames, bands)
        # Until there is a whole window, the first hop stands in for those before it.
        started = tf.minimum(steps, 1)
        earlier += (1 - started) * tf.tile(new, (self._early_steps, 1))
        frames = tf.concat([earlier, new], 0)  # (window frames, bands)
        outputs = self._serving.serve(frames, *history)
        whole = tf.maximum(steps + 1 - self._early_steps, 0)  # 0 until then, and 1 after
        kept = [
            tf.minimum(steps + 1, self._early_steps),
            samples[self._hop_samples :],
            frames[self._hop_frames :],
            *(whole * outputs["next_history"] for _ in history),
        ]
        heads = {name: outputs[name] for name in ("scores", *OPTIONAL_HEADS) if name in outputs}
        return heads | {"next_state": tf.concat([tf.reshape(part, (-1,)) for part in kept], 0)}
