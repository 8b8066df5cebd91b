"""YAMNet's MobileNetV1 in Keras, with its batch normalisation folded in as LiteRT files have it."""

import keras
from keras import layers, ops

from earscape_training.yamnet.weights import FEATURES, LAYOUT, WINDOW_FRAMES, Yamnet


def build(weights: Yamnet | None) -> keras.Model:
    """Return the trunk, with a file's weights or with random ones."""
    frames = keras.Input((WINDOW_FRAMES, FEATURES.bands), name="frames")
    x = ops.expand_dims(frames, -1)
    for index, shape in enumerate(LAYOUT):
        geometry = {"kernel_size": shape.size, "strides": shape.stride, "padding": "same"}
        if shape.depthwise:
            layer = layers.DepthwiseConv2D(**geometry, depthwise_initializer="he_normal")
        else:
            layer = layers.Conv2D(shape.width, **geometry, kernel_initializer="he_normal")
        given = weights.convolutions[index] if weights else None
        x = layers.ReLU(given.ceiling if given else None)(layer(x))
        if given:
            order = (2, 3, 0, 1) if shape.depthwise else (2, 3, 1, 0)
            layer.set_weights([given.kernel.transpose(order), given.bias])
    summary = ops.expand_dims(layers.GlobalAveragePooling2D()(x), 1)
    return keras.Model({"frames": frames}, {"summary": summary})
