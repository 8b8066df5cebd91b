"""The convolutional trunk of the scene and chainsaw networks.

It embeds each block of frames on its own. So a block is computed once although several windows
share it, and no answer depends on where a stream was cut.

Stored networks name the layers that are registered here, so those names must stay.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor, layers, ops

_MAP_RANK = 4  # batch, steps, bands and channels


def band_maps(block: KerasTensor, channels: tuple[int, int, int]) -> KerasTensor:
    """Return (batch, 6 steps, bands / 8, channels) from log spectra of (batch, 24, bands)."""
    spectrum = ops.mean(block, axis=1, keepdims=True)
    level = ops.mean(spectrum, axis=2, keepdims=True)
    # On a log scale a microphone's response is a constant in each band, so the first plane is the
    # same on every device. The second keeps the spectrum's shape, and neither holds the gain.
    planes = ops.stack([block - spectrum, (block - level) / 2], axis=1)
    x = ops.transpose(planes, (0, 2, 3, 1))  # ONNX wants the planes first, so this cancels there
    x = unit(layers.Conv2D(channels[0], 4, 2, "same", use_bias=False), x)
    x = unit(layers.Conv2D(channels[1], 3, 2, "same", use_bias=False), x)
    return unit(layers.Conv2D(channels[2], 3, (1, 2), "same", use_bias=False), x)


def embed(maps: KerasTensor, width: int, extras: Sequence[KerasTensor] = ()) -> KerasTensor:
    """Return (batch, width) from a block's maps, and from any `extras` of (batch, values)."""
    # As 2-D convolutions these two take in their normalisation when exported; others would not.
    x = unit(layers.Conv2D(96, (1, maps.shape[2]), use_bias=False), maps)  # (steps, 1, 96)
    x = unit(layers.Conv2D(128, (3, 1), use_bias=False), x)
    pooled = ops.concatenate([ops.mean(x, axis=(1, 2)), ops.max(x, axis=(1, 2)), *extras], axis=-1)
    return unit(layers.Dense(width, use_bias=False), pooled)


def unit(layer: layers.Layer, x: KerasTensor, dropout: float = 0) -> KerasTensor:
    """Apply a layer, batch normalisation and ReLU."""
    normalisation = MapNormalization if len(x.shape) == _MAP_RANK else layers.BatchNormalization
    x = layers.ReLU()(normalisation(momentum=0.95)(layer(x)))
    return layers.Dropout(dropout)(x) if dropout else x


def each_block(
    frames: KerasTensor, block_frames: int, function: Callable[[KerasTensor], KerasTensor]
) -> KerasTensor:
    """Return (batch, blocks, values) from a function of one block of (batch, frames, bands)."""
    block = keras.Input((block_frames, frames.shape[-1]))
    return EachBlock(keras.Model(block, function(block)))(frames)


@keras.saving.register_keras_serializable("earscape")
class MapNormalization(layers.BatchNormalization):  # type: ignore[misc]
    """Batch normalisation in TensorFlow's fused kernel, which saves a quarter of a step."""

    def call(self, inputs: KerasTensor, training: bool | None = None) -> KerasTensor:
        """Return the normalised maps."""
        if not (training and self.trainable):
            return super().call(inputs, training=training)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs, self.gamma, self.beta, epsilon=self.epsilon
        )
        for moving, now in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign_add((now - moving) * (1 - self.momentum))
        return outputs


@keras.saving.register_keras_serializable("earscape")
class EachBlock(layers.Layer):  # type: ignore[misc]
    """Runs a model on all blocks as one batch; `TimeDistributed` would loop over them."""

    def __init__(self, model: keras.Model | dict[str, Any], **settings: Any) -> None:
        super().__init__(**settings)
        self.layers = [
            keras.saving.deserialize_keras_object(model) if isinstance(model, dict) else model
        ]

    def build(self, _: object) -> None:
        """Do nothing: the model inside is built already."""

    def call(self, frames: KerasTensor) -> KerasTensor:
        """Return (batch, blocks, values)."""
        (model,) = self.layers
        results = model(ops.reshape(frames, (-1, *model.input_shape[1:])))
        return ops.reshape(results, (ops.shape(frames)[0], -1, model.output_shape[-1]))

    def get_config(self) -> dict[str, Any]:
        """Return what Keras stores."""
        return {
            **super().get_config(),
            "model": keras.saving.serialize_keras_object(self.layers[0]),
        }


@keras.saving.register_keras_serializable("earscape")
class SixChunks(layers.Layer):  # type: ignore[misc]
    """Lays windows of six chunks, one every two chunks, end to end."""

    def call(self, chunks: KerasTensor) -> KerasTensor:
        """Return (batch, windows * 6, values)."""
        batch = ops.shape(chunks)[0]
        width = chunks.shape[-1]
        pairs = ops.reshape(chunks, (batch, -1, 2 * width))
        windows = ops.concatenate([pairs[:, :-2], pairs[:, 1:-1], pairs[:, 2:]], axis=-1)
        return ops.reshape(windows, (batch, -1, width))
