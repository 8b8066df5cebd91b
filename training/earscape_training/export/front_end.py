"""The service's features in TensorFlow, for a fixed number of frames.

Phones get one file that takes a waveform, so this must repeat `earscape.features`. Every export is
checked against that code.
"""

import numpy as np
import tensorflow as tf

from earscape.features.descriptors import DescriptorSettings, band_weights
from earscape.features.kinds import AudioFeatures
from earscape.features.logmel import mel_weights
from earscape.features.pcen import PcenSettings
from earscape.features.spectrum import mean_weights, periodic_hann


def samples_for(frames: int, features: AudioFeatures) -> int:
    """Return the length of a waveform that has so many frames."""
    return (frames - 1) * features.hop_samples + features.frame_samples


def extract(waveform: tf.Tensor, features: AudioFeatures) -> tf.Tensor:
    """Return (frames, width)."""
    size = features.frame_samples
    frames = tf.signal.frame(waveform, size, features.hop_samples)
    if features.remove_dc_offset:
        # The plain mean goes first: stored in 16 bits, the weights no longer add up to exactly 1.
        frames -= tf.reduce_mean(frames, 1, keepdims=True)
        frames -= tf.reduce_sum(frames * mean_weights(size), 1, keepdims=True)
    magnitudes = tf.abs(tf.signal.rfft(frames * periodic_hann(size), [features.fft_samples]))
    if isinstance(features, PcenSettings):
        return _pcen(magnitudes, features)
    mel = magnitudes @ mel_weights(features)
    bands = tf.math.log(mel + features.log_offset)
    return _descriptors(mel, bands, features) if isinstance(features, DescriptorSettings) else bands


def _descriptors(mel: tf.Tensor, bands: tf.Tensor, features: DescriptorSettings) -> tf.Tensor:
    centres_khz, power_weights = (column[:, None] for column in band_weights(features))
    total = tf.reduce_sum(mel + features.log_offset, 1, keepdims=True)
    # In two steps, because weights this small would lose their digits in 16 bits.
    power = tf.reduce_sum(tf.square(mel * np.sqrt(power_weights.T)), 1, keepdims=True)
    level_dbfs = (tf.math.log(power * 1e4 * 1e4 + 1e-4) - np.log(1e8)) * (10 / np.log(10))
    flatness = tf.exp(tf.reduce_mean(bands, 1, keepdims=True)) * features.bands / total
    return tf.concat([bands, level_dbfs, mel @ centres_khz / total, flatness], axis=1)


def _pcen(magnitudes: tf.Tensor, settings: PcenSettings) -> tf.Tensor:
    if settings.remove_dc_offset:
        magnitudes *= (np.arange(settings.width) > 0).astype(np.float32)
    # Each frame's running mean is a fixed blend of the frames so far.
    blends = []
    blend = np.zeros(magnitudes.shape[0], np.float32)
    for count, alone in enumerate(np.eye(len(blend), dtype=np.float32), 1):
        blends.append(blend := blend + max(settings.smoothing, 1 / count) * (alone - blend))
    means = tf.constant(np.array(blends)) @ magnitudes
    normalised = magnitudes * (means + settings.floor) ** -settings.gain
    return (normalised + settings.bias) ** settings.power - settings.bias**settings.power
