"""The compact scene network.

A block is one hop. A window is scored from the embeddings of its own two blocks, and from those of
the six before them, which the service hands back as `history`.
"""

import keras
from keras import KerasTensor, layers, ops

from earscape.features.logmel import LogMelSettings
from earscape_training.trunk import band_maps, each_block, embed, unit

# Every other frame of YAMNet's log-mel: half the cost, and one front end can serve both.
FEATURES = LogMelSettings(hop_samples=320)
BLOCK_FRAMES = 24
WINDOW_BLOCKS = 2
HISTORY_BLOCKS = 6
CONTEXT_BLOCKS = HISTORY_BLOCKS + WINDOW_BLOCKS

_WIDTH, _COARSE_BANDS = 192, 16
# A block's embedding, its coarse spectrum, and a 1 that tells it from the zeros before a stream.
HISTORY_SHAPE = (HISTORY_BLOCKS, _WIDTH + _COARSE_BANDS + 1)


def build() -> keras.Model:
    """Return the trunk."""
    frames = keras.Input((None, FEATURES.bands), name="frames")
    history = keras.Input(HISTORY_SHAPE, name="history")
    known = ops.concatenate([history, each_block(frames, BLOCK_FRAMES, _describe)], axis=1)
    context = unit(layers.Dense(256, use_bias=False), _gather(known))  # (batch, windows, values)
    context = unit(layers.Dense(256, use_bias=False), context)
    return keras.Model(
        {"frames": frames, "history": history},
        {
            "summary": layers.Dropout(0.15)(context),
            "context": context[:, ::WINDOW_BLOCKS],  # the windows that do not overlap
            # The newest block is left out: the next run of frames starts with it.
            "next_history": known[:, -HISTORY_BLOCKS - 1 : -1],
        },
    )


def _describe(block: KerasTensor) -> KerasTensor:
    coarse = ops.mean(layers.Reshape((_COARSE_BANDS, -1))(ops.mean(block, axis=1)), axis=-1)
    embedding = embed(band_maps(block, (24, 32, 32)), _WIDTH)
    return ops.concatenate([embedding, coarse, ops.ones_like(coarse[:, :1])], axis=-1)


def _gather(known: KerasTensor) -> KerasTensor:
    """Summarise, for each window, the blocks that it may look at."""
    pool = layers.AveragePooling1D(CONTEXT_BLOCKS, 1)
    embedding, spectrum = known[:, :, :_WIDTH], known[:, :, _WIDTH:-1]
    filled = pool(known[:, :, -1:])
    mean_spectrum = pool(spectrum) / filled
    variance = pool(spectrum * spectrum) / filled - mean_spectrum * mean_spectrum
    return ops.concatenate(
        [
            layers.AveragePooling1D(WINDOW_BLOCKS, 1)(embedding[:, HISTORY_BLOCKS:]),
            pool(embedding) / filled,
            layers.MaxPooling1D(CONTEXT_BLOCKS, 1)(embedding) / 2,
            ops.log(variance + 0.003) / 2 + 2,  # gusts and passing cars: slower than a block
            ops.mean(mean_spectrum, axis=-1, keepdims=True) + 2,
            filled,
        ],
        axis=-1,
    )
