"""The paper's four networks, and the compact TDNN that is bundled. Each scores one segment."""

from collections.abc import Callable
from functools import partial

import keras
from keras import KerasTensor, layers, ops

from earscape.audio.arrays import Floats
from earscape.features.descriptors import DescriptorSettings
from earscape.features.kinds import NamedFeatures
from earscape_training.nn.trunk import unit

FEATURES = DescriptorSettings(remove_dc_offset=True)
SEGMENT_FRAMES = 500
DISTILLED_PARTS = 5  # one for each second

_PAPER_DROPOUT = 0.3
# The channels of the 2-D convolutions, and the width of the TDNN.
_COMPACT_SIZES = {"compact": ((16, 48), 128), "compact-narrow": ((16, 16), 32)}


def build(arch: str, features: NamedFeatures, typical: Floats) -> keras.Model:
    """Return a trunk.

    Args:
        arch: The network's name.
        features: What it takes.
        typical: Some segments, whose mean and spread standardise the input.
    """
    frames = keras.Input((SEGMENT_FRAMES, features.width), name="frames")
    if arch not in _COMPACT_SIZES:
        x = _PAPER_NETWORKS[arch](_standardised(frames, typical))
        outputs = {
            "summary": ops.expand_dims(x, 1),
            "context": layers.RepeatVector(DISTILLED_PARTS)(x),
        }
        return keras.Model({"frames": frames}, outputs)
    if isinstance(features, DescriptorSettings):
        # The convolutions hear the bands without their level, which comes in after them.
        bands = frames[:, :, : features.bands]
        x = (bands - ops.mean(bands, axis=(1, 2), keepdims=True)) / 1.3
        levels = _levels(frames, typical)
    else:
        x = _standardised(frames, typical)
        levels = []
    context = _compact(x, levels, *_COMPACT_SIZES[arch])
    summary = layers.Dropout(0.2)(ops.mean(context, axis=1, keepdims=True))
    return keras.Model({"frames": frames}, {"summary": summary, "context": context})


def _standardised(frames: KerasTensor, typical: Floats) -> KerasTensor:
    mean = typical.mean(axis=(0, 1), dtype=float)
    spread = typical.std(axis=(0, 1), dtype=float)
    spread[spread <= 1e-6 * abs(mean)] = 1  # a constant column
    # Keras's Normalization layer would become two more inputs of the ONNX graph.
    return layers.Rescaling((1 / spread).tolist())(layers.Rescaling(1, (-mean).tolist())(frames))


def _levels(frames: KerasTensor, typical: Floats) -> list[KerasTensor]:
    """Return each column's mean in each second, and its floor between a wearer's syllables."""
    tenths = _standardised(layers.AveragePooling1D(10)(frames), typical)
    return [layers.AveragePooling1D(10)(tenths), layers.MaxPooling1D(10)(-tenths)]


def _compact(
    x: KerasTensor, levels: list[KerasTensor], channels: tuple[int, int], width: int
) -> KerasTensor:
    """A TDNN that skips frames as its context widens, behind three small 2-D convolutions."""
    # The second plane is the same on every badge, whose response is a constant in each band.
    x = ops.stack([x, 1.6 * (x - ops.mean(x, axis=1, keepdims=True))], axis=-1)
    x = unit(layers.Conv2D(channels[0], (6, 4), (4, 2), "same", use_bias=False), x)
    x = unit(layers.Conv2D(channels[1], 3, 2, "same", use_bias=False), x)
    x = unit(layers.Conv2D(channels[1], 3, (1, 2), "same", use_bias=False), x)
    x = unit(layers.Dense(width, use_bias=False), layers.Reshape((x.shape[1], -1))(x))
    x = unit(layers.Conv1D(width, 5, 2, use_bias=False), x)  # (30 steps, width)
    x = x + unit(layers.Conv1D(width, 3, padding="same", use_bias=False), x)
    pooled = [layers.AveragePooling1D(6)(x), layers.MaxPooling1D(6)(x), *levels]
    x = unit(layers.Dense(2 * width, use_bias=False), ops.concatenate(pooled, -1))  # (5, values)
    # Each second also gets the whole segment: one in which the wearer pauses tells the most.
    whole = [ops.mean(x, axis=1, keepdims=True), ops.max(x, axis=1, keepdims=True)]
    shared = layers.Dense(2 * width, use_bias=False)(ops.concatenate(whole, axis=-1))
    return unit(layers.Identity(), layers.Dense(2 * width, use_bias=False)(x) + shared)


def _tdnn(x: KerasTensor, width: int) -> KerasTensor:
    for size, dilation in ((5, 1), (3, 2), (3, 3), (1, 1)):
        x = unit(layers.Conv1D(width, size, dilation_rate=dilation), x, _PAPER_DROPOUT)
    x = ops.mean(unit(layers.Dense(2 * width), x, _PAPER_DROPOUT), axis=1)
    for _ in range(2):
        x = unit(layers.Dense(width), x, _PAPER_DROPOUT)
    return x


def _mlp(x: KerasTensor) -> KerasTensor:
    x = ops.mean(x, axis=1)
    for width in (512, 1024, 512):
        x = unit(layers.Dense(width), x, _PAPER_DROPOUT)
    return x


def _resnet18(x: KerasTensor) -> KerasTensor:
    convolution = partial(layers.Conv2D, padding="same", use_bias=False)
    normalise = partial(layers.BatchNormalization, momentum=0.9)
    x = layers.MaxPooling2D(3, 2, "same")(unit(convolution(64, 7, 2), ops.expand_dims(x, -1)))
    for width in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = 1 if width == x.shape[-1] else 2
        residual = normalise()(convolution(width, 3)(unit(convolution(width, 3, stride), x)))
        shortcut = x if stride == 1 else normalise()(convolution(width, 1, stride)(x))
        x = layers.ReLU()(shortcut + residual)
    return ops.mean(x, axis=(1, 2))


_PAPER_NETWORKS: dict[str, Callable[[KerasTensor], KerasTensor]] = {
    "tdnn-small": partial(_tdnn, width=128),
    "tdnn-big": partial(_tdnn, width=256),
    "mlp": _mlp,
    "resnet18": _resnet18,
}
