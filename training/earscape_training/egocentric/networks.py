"""The paper's four networks, and the compact TDNN that is bundled. Each scores one segment."""

from collections.abc import Callable
from functools import partial

import keras
from keras import KerasTensor, layers, ops

from earscape.arrays import Floats
from earscape.features.descriptors import DescriptorSettings
from earscape.features.kinds import NamedFeatures

SEGMENT_FRAMES = 500
_PAPER_DROPOUT = 0.3


def build(arch: str, features: NamedFeatures, classes: int, typical: Floats) -> keras.Model:
    """Return a model from `frames` to `logits` and `context`, scaled for `typical` segments."""
    frames = keras.Input((SEGMENT_FRAMES, features.width), name="frames")
    x = frames
    if arch.startswith("compact") and isinstance(features, DescriptorSettings):
        x, typical = (
            _without_gain(x, features),
            ops.convert_to_numpy(_without_gain(typical, features)),
        )
    mean, spread = typical.mean(axis=(0, 1), dtype=float), typical.std(axis=(0, 1), dtype=float)
    spread[spread <= 1e-6 * abs(mean)] = 1  # a constant column
    x = (x - mean.astype("float32")) / spread.astype("float32")
    context = ARCHITECTURES[arch](x)[:, None]  # (batch, 1 window, values)
    return keras.Model(
        {"frames": frames}, {"logits": layers.Dense(classes)(context), "context": context}
    )


def _without_gain(frames: KerasTensor, features: DescriptorSettings) -> KerasTensor:
    """Keep the bands without their level, which says more about the badge than the place."""
    bands = frames[..., : features.bands]
    return bands - ops.mean(bands, axis=(1, 2), keepdims=True)


def _unit(layer: layers.Layer, x: KerasTensor, dropout: float = 0) -> KerasTensor:
    x = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(layer(x)))
    return layers.Dropout(dropout)(x) if dropout else x


def _compact(x: KerasTensor, width: int) -> KerasTensor:
    """A TDNN that skips frames as its context widens, behind two small 2-D convolutions."""
    # The second plane is the same on every badge, whose response is a constant in each band.
    x = ops.stack([x, x - ops.mean(x, axis=1, keepdims=True)], axis=-1)
    x = _unit(layers.Conv2D(16, 4, (3, 2), "same", use_bias=False), x)
    x = _unit(layers.Conv2D(24, 3, 2, "same", use_bias=False), x)
    x = layers.Reshape((x.shape[1], -1))(x)  # (84 steps, values)
    for size, stride in ((1, 1), (3, 2), (3, 1), (3, 2)):
        x = _unit(layers.Conv1D(width, size, stride, use_bias=False), x)
    x = _unit(layers.Dense(2 * width, use_bias=False), x)
    pooled = ops.concatenate([ops.mean(x, axis=1), ops.max(x, axis=1) / 3], axis=-1)
    return _unit(layers.Dense(2 * width, use_bias=False), layers.Dropout(0.1)(pooled))


def _tdnn(x: KerasTensor, width: int) -> KerasTensor:
    for size, dilation in ((5, 1), (3, 2), (3, 3), (1, 1)):
        x = _unit(layers.Conv1D(width, size, dilation_rate=dilation), x, _PAPER_DROPOUT)
    x = ops.mean(_unit(layers.Dense(2 * width), x, _PAPER_DROPOUT), axis=1)
    for _ in range(2):
        x = _unit(layers.Dense(width), x, _PAPER_DROPOUT)
    return x


def _mlp(x: KerasTensor) -> KerasTensor:
    x = ops.mean(x, axis=1)
    for width in (512, 1024, 512):
        x = _unit(layers.Dense(width), x, _PAPER_DROPOUT)
    return x


def _resnet18(x: KerasTensor) -> KerasTensor:
    convolution = partial(layers.Conv2D, padding="same", use_bias=False)
    normalise = partial(layers.BatchNormalization, momentum=0.9)
    x = layers.MaxPooling2D(3, 2, "same")(_unit(convolution(64, 7, 2), x[..., None]))
    for width in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = 1 if width == x.shape[-1] else 2
        residual = normalise()(convolution(width, 3)(_unit(convolution(width, 3, stride), x)))
        shortcut = x if stride == 1 else normalise()(convolution(width, 1, stride)(x))
        x = layers.ReLU()(shortcut + residual)
    return ops.mean(x, axis=(1, 2))


ARCHITECTURES: dict[str, Callable[[KerasTensor], KerasTensor]] = {
    "compact": partial(_compact, width=96),
    "compact-narrow": partial(_compact, width=32),
    "tdnn-small": partial(_tdnn, width=128),
    "tdnn-big": partial(_tdnn, width=256),
    "mlp": _mlp,
    "resnet18": _resnet18,
}
