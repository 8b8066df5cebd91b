"""A Keras network as the function that the service calls, and as a SavedModel of that."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from earscape.audio.arrays import Floats
from earscape.errors import EarscapeError
from earscape.models.manifest import Manifest
from earscape_training.adapt.correction import Correction
from earscape_training.export.corrected import corrected
from earscape_training.nn.heads import OPTIONAL_HEADS

Tensors = dict[str, Floats]

_TOLERANCE = 1e-3


class ExportError(EarscapeError):
    """The exported model does not do what the trained one does."""

    code = "export_failed"


class Serving:
    """Maps a run of `frames`, and any `history`, to the outputs that docs/model-files.md lists."""

    def __init__(
        self, network: keras.Model, manifest: Manifest, correction: Correction | None = None
    ) -> None:
        self.correction = correction
        self.network = network
        self.manifest = manifest
        self.signature = [tf.TensorSpec((None, manifest.features.width), name="frames")]
        if "history" in network.input:
            self.signature.append(tf.TensorSpec(network.input["history"].shape[1:], name="history"))
        self.function = tf.function(self.serve, input_signature=self.signature)

    def serve(self, frames: tf.Tensor, history: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        """Score each window."""
        takes_any_length = self.network.input["frames"].shape[1] is None
        inputs = {"frames": frames[None] if takes_any_length else self._windows(frames)}
        if history is not None:
            inputs["history"] = history[None]
        outputs = self.network(inputs, training=False)
        results = {
            "scores": tf.reshape(outputs["scores"], (-1, outputs["scores"].shape[-1])),
            "embedding": tf.reshape(outputs["summary"], (-1, outputs["summary"].shape[-1])),
        }
        for head in OPTIONAL_HEADS:
            if head in outputs:
                results[head] = tf.reshape(outputs[head], (-1,))
        if history is not None:
            results["next_history"] = outputs["next_history"][0]
        return corrected(results, self.correction) if self.correction else results

    def cases(self, runs: Iterable[Floats]) -> Iterator[tuple[Tensors, Tensors]]:
        """Yield inputs and what the network makes of them, as if the runs were one stream."""
        state = {spec.name: np.zeros(spec.shape, np.float32) for spec in self.signature[1:]}
        for frames in runs:
            inputs = {"frames": frames, **state}
            outputs = {name: value.numpy() for name, value in self.function(**inputs).items()}
            state = {name: outputs[f"next_{name}"] for name in state}
            yield inputs, outputs

    def _windows(self, frames: tf.Tensor) -> tf.Tensor:
        hop = self.manifest.hop_frames
        count = self.manifest.window_frames // hop
        hops = tf.reshape(frames, (-1, hop, self.manifest.features.width))
        return tf.concat([hops[n : n + 1 - count or None] for n in range(count)], axis=1)


def write_saved_model(serving: Serving, folder: Path) -> None:
    """Write a SavedModel whose endpoint is `serve`."""
    archive = keras.export.ExportArchive()
    archive.track(serving.network)
    archive.add_endpoint("serve", serving.function)
    archive.write_out(str(folder), verbose=False)


def check_same(form: str, actual: Tensors, expected: Tensors) -> None:
    """Refuse an export whose outputs differ by more than rounding."""
    for name, values in expected.items():
        if not np.allclose(actual[name], values, rtol=_TOLERANCE, atol=_TOLERANCE):
            raise ExportError(f"The {form}'s {name} differ from those of the original.")
