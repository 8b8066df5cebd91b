"""The compact scene network.

A block is one hop. A window is scored from the embeddings of its own two blocks, and from those of
the six before them, which the service hands back as `history`.
"""

import keras
from keras import KerasTensor, layers, ops

from earscape.features.logmel import LogMelSettings
from earscape_training.nn.trunk import band_maps, each_block, embed, unit

# Every other frame of YAMNet's log-mel, at half the cost. The bands are moved down by four, since
# wind and engines differ most below the 125 Hz where YAMNet starts.
FEATURES = LogMelSettings(hop_samples=320, low_hz=16.272, high_hz=6419.309, remove_dc_offset=True)
BLOCK_FRAMES = 24
WINDOW_BLOCKS = 2
HISTORY_BLOCKS = 6
CONTEXT_BLOCKS = HISTORY_BLOCKS + WINDOW_BLOCKS

_WIDTH = 192
_COARSE_BANDS = 16
# A block's embedding, its coarse spectrum, and a 1 that tells it from the zeros before a stream.
_HISTORY_SHAPE = (HISTORY_BLOCKS, _WIDTH + _COARSE_BANDS + 1)


def build() -> keras.Model:
    """Return the trunk."""
    frames = keras.Input((None, FEATURES.bands), name="frames")
    history = keras.Input(_HISTORY_SHAPE, name="history")
    blocks = ops.concatenate([history, each_block(frames, BLOCK_FRAMES, _embed_block)], axis=1)
    context = each_block(_pool_windows(blocks), 1, _hidden_layers)  # (batch, windows, values)
    return keras.Model(
        {"frames": frames, "history": history},
        {
            "summary": layers.Dropout(0.15)(context),
            "context": context[:, ::WINDOW_BLOCKS],  # the windows that do not overlap
            # The newest block is left out: the next run of frames starts with it.
            "next_history": blocks[:, -HISTORY_BLOCKS - 1 : -1],
        },
    )


def _embed_block(block: KerasTensor) -> KerasTensor:
    bands = FEATURES.bands // _COARSE_BANDS
    coarse = ops.mean(layers.Reshape((BLOCK_FRAMES, _COARSE_BANDS, bands))(block), axis=-1)
    spectrum = ops.mean(coarse, axis=1)  # (batch, coarse bands)
    # The convolutions hear no level. It comes in here, with the floor between a talker's syllables
    # and their peaks, which give the noise's own spectrum and the speech-to-noise ratio.
    levels = [(ops.min(coarse, axis=1) + 2) / 4, (ops.max(coarse, axis=1) + 1) / 4]
    embedding = embed(band_maps(block, (16, 32, 48)), _WIDTH, levels)
    return ops.concatenate([embedding, spectrum, ops.ones_like(spectrum[:, :1])], axis=-1)


def _pool_windows(blocks: KerasTensor) -> KerasTensor:
    """Summarise, for each window, its own blocks and its history."""
    embedding = blocks[:, :, :_WIDTH]
    spectrum = blocks[:, :, _WIDTH:-1]
    # All in one pool, since a live stream's run is so small that each operation counts.
    totals = layers.AveragePooling1D(CONTEXT_BLOCKS, 1)(
        ops.concatenate([spectrum * spectrum, blocks], axis=-1)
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
            mean_spectrum / 2 + 1,
            filled,
        ],
        axis=-1,
    )


def _hidden_layers(pooled: KerasTensor) -> KerasTensor:
    hidden = unit(layers.Dense(256, use_bias=False), layers.Flatten()(pooled))
    return unit(layers.Dense(256, use_bias=False), hidden)
