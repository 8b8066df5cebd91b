"""What converters and codecs do to a waveform."""

from typing import Any

import av
import numpy as np
import soxr
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.augment.effects import RATE_HZ, choose, log_uniform, mix, normalise

# The encoder, the decoder, the encoder's sample format, and bit rates.
_CODECS = (
    ("libmp3lame", "mp3float", "fltp", (16_000, 24_000, 32_000, 48_000)),
    ("aac", "aac", "fltp", (16_000, 24_000, 32_000)),
    ("libopus", "libopus", "flt", (8_000, 12_000, 16_000)),
)
_CODEC_DELAY_SAMPLES = 1024


def distort(rng: Generator, samples: Floats) -> Floats:
    """Now and then clip a sound, add a converter's noise, or send it through a codec."""
    roll = rng.random()
    if roll < 0.04:
        limit = log_uniform(rng, 0.6, 3)
        return normalise(samples.clip(-limit, limit))
    if roll < 0.08:
        return mix(samples, rng.standard_normal(len(samples), np.float32), rng.uniform(15, 50))
    if roll < 0.11:
        return _through_codec(rng, samples)
    return samples


def _through_codec(rng: Generator, samples: Floats) -> Floats:
    encoder_name, decoder_name, sample_format, bit_rates = choose(rng, _CODECS)
    # Any, because PyAV types a codec as audio only when its name is a literal.
    encoder: Any = av.CodecContext.create(encoder_name, "w")
    encoder.rate = RATE_HZ
    encoder.layout = "mono"
    encoder.format = sample_format
    encoder.bit_rate = choose(rng, bit_rates)
    encoder.options = {"compression_level": "4", "aac_coder": "fast"}
    frame = av.AudioFrame.from_ndarray(samples[None] * np.float32(0.05), "flt", "mono")
    frame.rate = RATE_HZ
    frame.pts = 0
    packets = [*encoder.encode(frame), *encoder.encode(None)]

    decoder: Any = av.CodecContext.create(decoder_name, "r")
    decoder.rate = RATE_HZ
    decoder.layout = "mono"
    decoder.extradata = encoder.extradata
    decoded = [frame for packet in packets for frame in decoder.decode(packet)]
    joined = np.concatenate([frame.to_ndarray()[0] for frame in decoded]).astype(np.float32)
    resampled = soxr.resample(joined, decoded[0].rate, RATE_HZ)
    return normalise(np.resize(resampled[_CODEC_DELAY_SAMPLES:], len(samples)))
