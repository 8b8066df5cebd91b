"""The convolutional trunk of the scene and chainsaw networks.

It embeds each block of frames on its own. So a block is computed once although several windows
share it, and no answer depends on where a stream was cut.
"""

from collections.abc import Callable

import keras
from keras import KerasTensor, layers, ops

WIDTH = 128


def embed(block: KerasTensor, first_strides: tuple[int, int]) -> KerasTensor:
    """Return (batch, WIDTH) from log spectra of (batch, frames, bands)."""
    spectrum = ops.mean(block, axis=1, keepdims=True)
    level = ops.mean(spectrum, axis=2, keepdims=True)
    # On a log scale a microphone's response is a constant in each band, so the first plane is the
    # same on every device. The second keeps the spectrum's shape, and neither holds the gain.
    x = ops.stack([block - spectrum, (block - level) / 2], axis=-1)  # (frames, bands, 2)
    x = activate(layers.Conv2D(16, 4, first_strides, "same", use_bias=False)(x))
    x = activate(layers.Conv2D(24, 3, (2, 2), "same", use_bias=False)(x))
    x = activate(layers.Conv2D(32, 3, (1, 2), "same", use_bias=False)(x))
    x = layers.Reshape((x.shape[1], -1))(x)  # (steps, bands / 8 * 32)
    x = activate(layers.Dense(96, use_bias=False)(x))
    x = activate(layers.Conv1D(WIDTH, 4, 2, use_bias=False)(x))
    return ops.mean(activate(layers.Dense(WIDTH, use_bias=False)(x)), axis=1)


def activate(x: KerasTensor) -> KerasTensor:
    """Apply batch normalisation and ReLU."""
    return layers.ReLU()(layers.BatchNormalization(momentum=0.97)(x))


def each_block(
    frames: KerasTensor, block_frames: int, function: Callable[[KerasTensor], KerasTensor]
) -> KerasTensor:
    """Return (batch, blocks, values) from a function of one block of (batch, frames, bands)."""
    block = keras.Input((block_frames, frames.shape[-1]))
    return _EachBlock(keras.Model(block, function(block)))(frames)


class _EachBlock(layers.Layer):  # type: ignore[misc]
    """Runs a model on all blocks as one batch; `TimeDistributed` would loop over them."""

    def __init__(self, trunk: keras.Model) -> None:
        super().__init__()
        self.trunk = trunk

    def call(self, frames: KerasTensor) -> KerasTensor:
        results = self.trunk(ops.reshape(frames, (-1, *self.trunk.input_shape[1:])))
        return ops.reshape(results, (ops.shape(frames)[0], -1, self.trunk.output_shape[-1]))
