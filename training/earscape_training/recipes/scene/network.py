"""The compact scene network.

A block is one hop. A window is scored from the embeddings of its own two blocks, and from those of
the six before them, which the service hands back as `history`.
"""

import keras
from keras import KerasTensor, layers, ops

from earscape.features.logmel import LogMelSettings
from earscape_training.nn.trunk import band_maps, each_block, embed, unit

# Every other frame of YAMNet's log-mel: half the cost, and one front end can serve both. Its bands
# are moved down by four, since wind and engines differ most below the 125 Hz where YAMNet starts.
FEATURES = LogMelSettings(hop_samples=320, low_hz=16.272, high_hz=6419.309)
# A model to start from may have either set, and keeps its own.
FEATURE_SETS = (FEATURES, LogMelSettings(hop_samples=320))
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
    context = each_block(_gather(known), 1, _consider)  # (batch, windows, values)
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
    embedding, spectrum = known[:, :, :_WIDTH], known[:, :, _WIDTH:-1]
    # All in one pool, since a live stream's run is so small that each operation counts.
    totals = layers.AveragePooling1D(CONTEXT_BLOCKS, 1)(
        ops.concatenate([spectrum * spectrum, known], axis=-1)
    )
    filled = totals[:, :, -1:]
    means = totals[:, :, :-1] / filled
    mean_square = means[:, :, :_COARSE_BANDS]
    mean_spectrum = means[:, :, -_COARSE_BANDS:]
    variance = mean_square - mean_spectrum * mean_spectrum
    return ops.concatenate(
        [
            (embedding[:, HISTORY_BLOCKS:-1] + embedding[:, HISTORY_BLOCKS + 1 :]) / 2,
            means[:, :, _COARSE_BANDS:-_COARSE_BANDS],
            layers.MaxPooling1D(CONTEXT_BLOCKS, 1)(embedding) / 2,
            ops.log(variance + 0.003) / 2 + 2,  # gusts and passing cars: slower than a block
            ops.mean(mean_spectrum, axis=-1, keepdims=True) + 2,
            filled,
        ],
        axis=-1,
    )


def _consider(gathered: KerasTensor) -> KerasTensor:
    hidden = unit(layers.Dense(256, use_bias=False), layers.Flatten()(gathered))
    return unit(layers.Dense(256, use_bias=False), hidden)
