"""Simulated recording devices: what microphones, converters and codecs do to a sound."""

from typing import cast

import av
import numpy as np
import soxr
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, sosfilt

from earscape.audio.arrays import Floats
from earscape.features.logmel import MelSettings, band_centres_hz
from earscape_training.augment.effects import RATE_HZ, choose, gain, log_uniform, mix, normalise

_CODECS = (
    ("libmp3lame", "mp3float", "fltp", (16_000, 24_000, 32_000, 48_000)),
    ("aac", "aac", "fltp", (16_000, 24_000, 32_000)),
    ("libopus", "libopus", "flt", (8_000, 12_000, 16_000)),
)


def any_level_dbfs(rng: Generator) -> float:
    """Draw a recording level, from a range wide enough that no device needs calibrating."""
    return rng.uniform(-50, -20) + rng.uniform(-14, 14)


def distort(rng: Generator, samples: Floats) -> Floats:
    """Now and then clip a sound, add a converter's noise, or send it through a codec."""
    roll = rng.random()
    if roll < 0.04:
        return normalise(samples.clip(-(limit := log_uniform(rng, 0.6, 3)), limit))
    if roll < 0.14:
        return mix(samples, rng.standard_normal(len(samples), np.float32), rng.uniform(15, 50))
    if roll < 0.18:
        return _through_codec(rng, samples)
    return samples


def with_any_bass(rng: Generator, samples: Floats) -> Floats:
    """Now and then cut a sound's bass, or add a converter's offset, which leaks into the bass.

    A cut in `Microphones` only turns bands down, and what moves in them could still be heard.
    """
    roll = rng.random()
    if roll < 0.06:
        return samples + np.float32(log_uniform(rng, 0.1, 5))
    if roll < 0.28:
        order, corner_hz = rng.integers(2, 7), log_uniform(rng, 70, 350)
        cut = butter(order, corner_hz, "highpass", fs=RATE_HZ, output="sos")
        hiss = rng.standard_normal(len(samples), np.float32)
        return mix(normalise(sosfilt(cut, samples)), hiss, rng.uniform(25, 60))
    return samples


def _through_codec(rng: Generator, samples: Floats) -> Floats:
    encoder_name, decoder_name, sample_format, bit_rates = choose(rng, _CODECS)
    encoder = cast("av.AudioCodecContext", av.CodecContext.create(encoder_name, "w"))
    encoder.rate, encoder.layout, encoder.format = RATE_HZ, "mono", sample_format
    encoder.bit_rate = choose(rng, bit_rates)
    encoder.options = {"compression_level": "4", "aac_coder": "fast"}
    frame = av.AudioFrame.from_ndarray(samples[None] * np.float32(0.05), "flt", "mono")
    frame.rate, frame.pts = RATE_HZ, 0
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoder = cast("av.AudioCodecContext", av.CodecContext.create(decoder_name, "r"))
    decoder.rate, decoder.layout, decoder.extradata = RATE_HZ, "mono", encoder.extradata
    decoded = [frame for packet in packets for frame in decoder.decode(packet)]
    joined = np.concatenate([frame.to_ndarray()[0] for frame in decoded]).astype(np.float32)
    return normalise(
        np.resize(soxr.resample(joined, decoded[0].rate, RATE_HZ)[1024:], len(samples))
    )


class Microphones:
    """Colours mel magnitudes, where a filter costs one multiplication for each band."""

    def __init__(self, features: MelSettings) -> None:
        self._hz = band_centres_hz(features)
        ripples = np.arange(1, 9)[:, None]
        self._ripples = np.cos(np.pi * ripples * np.linspace(0, 1, features.bands)) / ripples

    def record(self, rng: Generator, magnitudes: Floats, level_dbfs: float) -> Floats:
        """Return the magnitudes of a sound of unit RMS, as a random device hears it at a level."""
        response = 10 ** (rng.normal(0, 4 * rng.random(), len(self._ripples)) @ self._ripples / 20)
        if rng.random() < 0.08:  # a telephone's handset, which rises towards 3 kHz
            response *= (self._hz / 700) ** rng.uniform(0, 0.7)
            response /= np.hypot(1, (300 / self._hz) ** 4) * np.hypot(1, (self._hz / 3500) ** 25)
        if rng.random() < 0.2:
            response /= np.hypot(1, (log_uniform(rng, 100, 400) / self._hz) ** rng.uniform(1, 4))
        if rng.random() < 0.25:  # a headset, or a codec that is short of bits
            edge_hz = rng.uniform(3300, 3900) if rng.random() < 0.6 else rng.uniform(3900, 7500)
            response /= np.hypot(1, (self._hz / edge_hz) ** rng.uniform(12, 70))
        heard = magnitudes * (response * gain(level_dbfs)).astype(np.float32)
        if rng.random() < 0.1:
            heard *= self._automatic_gain(rng, heard)
        return heard

    @staticmethod
    def _automatic_gain(rng: Generator, magnitudes: Floats) -> Floats:
        level = gaussian_filter1d(magnitudes.mean(axis=1), rng.uniform(4, 20)) + 1e-9
        gains = (level / level.mean()) ** -rng.uniform(0.2, 0.6)
        return np.asarray(gains.clip(max=4)[:, None], np.float32)
