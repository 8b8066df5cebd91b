"""The two detectors. Each sums up every window in a run of frames."""

from collections.abc import Callable
from dataclasses import dataclass

import keras
from keras import KerasTensor, layers, ops

from earscape.features.logmel import LogMelSettings
from earscape.features.pcen import PcenSettings
from earscape_training.loop.fitting import Schedule
from earscape_training.nn.trunk import SixChunks, band_maps, each_block, embed, unit


@dataclass(frozen=True)
class Architecture:
    """A network, its input, and how it is trained."""

    features: LogMelSettings | PcenSettings
    window_frames: int
    hop_frames: int
    context: Callable[[KerasTensor], KerasTensor]
    batch_size: int
    schedule: Schedule

    def build(self) -> keras.Model:
        """Return the trunk."""
        frames = keras.Input((None, self.features.width), name="frames")
        context = self.context(frames)  # (batch, windows, values)
        return keras.Model({"frames": frames}, {"summary": context, "context": context})


def _compact(frames: KerasTensor) -> KerasTensor:
    blocks = each_block(frames, 24, _compact_block)
    pooled = [layers.AveragePooling1D(3, 1)(blocks), layers.MaxPooling1D(3, 1)(blocks) / 2]
    return unit(layers.Dense(128, use_bias=False), ops.concatenate(pooled, -1), dropout=0.1)


def _compact_block(block: KerasTensor) -> KerasTensor:
    maps = band_maps(block, (16, 32, 32))
    maps += unit(layers.Conv2D(32, 3, padding="same", use_bias=False), maps)
    # Only a low and a high half are told apart, or it would learn each of the few saws' pitches.
    halves = [pool((1, 8))(maps) for pool in (layers.AveragePooling2D, layers.MaxPooling2D)]
    return embed(ops.concatenate(halves, axis=-1), 128)


def _frugal(frames: KerasTensor) -> KerasTensor:
    """Six chunks through an LSTM, which starts from ones in each window to bound its history."""
    chunks = each_block(frames, 10, _frugal_chunk)  # (batch, chunks, 8)
    return each_block(SixChunks()(chunks), 6, _frugal_memory)


def _frugal_chunk(chunk: KerasTensor) -> KerasTensor:
    x = ops.expand_dims(chunk, -1)
    x = layers.Conv2D(8, (10, 5), (1, 2), activation="relu")(x)  # (1, 255, 8)
    x = layers.MaxPooling1D(2)(x[:, 0])
    x = layers.MaxPooling1D(3)(layers.Conv1D(12, 3, activation="relu")(x))  # (41, 12)
    x = layers.MaxPooling1D(5)(layers.Conv1D(16, 2, activation="relu")(x))  # (8, 16)
    # Leaky, because one dead unit here would be the whole network.
    return layers.Conv1D(1, 1, activation="leaky_relu")(x)[:, :, 0]


def _frugal_memory(chunks: KerasTensor) -> KerasTensor:
    ones = ops.ones_like(chunks[:, 0])
    return layers.LSTM(8, unroll=True)(chunks, initial_state=[ones, ones])


ARCHITECTURES = {
    "compact": Architecture(
        # Frames of 96 ms resolve the harmonics of a saw; 8 kHz is the lowest rate in the field.
        LogMelSettings(
            sample_rate_hz=8000,
            frame_samples=768,
            hop_samples=320,
            fft_samples=1024,
            bands=128,
            low_hz=60,
            high_hz=3600,
            remove_dc_offset=True,
        ),
        window_frames=72,
        hop_frames=24,
        context=_compact,
        batch_size=64,
        # YAMNet cannot hear a far saw, so its targets count for little. The temperature is the
        # best on the folds: with so few saws to learn from, it is too sure that others are none.
        schedule=Schedule(steps=5000, peak_rate=1e-2, distillation_weight=3, temperature=2),
    ),
    "frugal": Architecture(
        PcenSettings(
            sample_rate_hz=4000,
            frame_samples=1024,
            hop_samples=200,
            fft_samples=1024,
            remove_dc_offset=True,
        ),
        window_frames=60,
        hop_frames=20,
        context=_frugal,
        batch_size=16,
        schedule=Schedule(steps=12_000, peak_rate=5e-3, muon=False),
    ),
}
