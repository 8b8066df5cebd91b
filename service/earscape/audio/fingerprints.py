"""Signs that a stretch of bytes, from anywhere in a stream, is in another encoding."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from earscape.audio.containers.frames import stream_name
from earscape.audio.enums import Encoding

_NOISE_POWER = 0.03 * 2**30  # -15 dBFS: bytes that are not samples read as louder than this
_MANY_VALUES = 200  # of the 256 that a byte can have; test tones have few
_FLOAT_TOPS = re.compile(rb"[\0\x80\x28-\x47\xa8-\xc7]+")


def _instead_of_integers(data: bytes, channels: int) -> str | None:
    if any(_are_floats(data[shift:]) for shift in _float_shifts(data)):
        return "32-bit floats (pcm_f32le)"
    if b"LAME3." in data:  # even a silent frame has it
        return "MP3"
    samples = np.frombuffer(data, "<i2").astype(np.float32).reshape(8, -1)
    if np.vecdot(samples, samples).min() < _NOISE_POWER * samples.shape[1]:
        return None
    pairs = np.frombuffer(data, np.uint8).reshape(-1, 2)
    if np.count_nonzero(np.bincount(pairs[:, 1])) < _MANY_VALUES:
        return None
    if name := stream_name(data):
        return name
    if _bytes_are_alike(pairs):
        return "compressed audio, such as AAC or FLAC, or 8-bit samples"
    is_clipped = np.mean(np.abs(samples) > 32000) > 0.1
    if not is_clipped and _smoothness(samples.ravel(), channels) < 0.3:
        return _smoother_reading(data, channels)
    return None


def _instead_of_floats(data: bytes, channels: int) -> str | None:
    bits = np.frombuffer(data, "<u4")
    exponents = bits >> 23 & 0xFF
    if np.mean(exponents > 127 + 30) > 0.05 and len(np.unique(bits)) > 8:
        return _instead_of_integers(data, channels) or "16-bit samples (pcm_s16le)"
    if 0xFF00 < bits.max() <= 0xFFFF:  # stereo, with the right channel dead
        return "16-bit samples (pcm_s16le)"
    return None


def _float_shifts(data: bytes) -> list[int]:
    """Return the alignments at which a glance finds the top bytes of floats."""
    return [shift for shift in range(4) if _FLOAT_TOPS.fullmatch(data[shift + 3 :: 1 << 8])]


def _are_floats(data: bytes) -> bool:
    """Whether each fourth byte is a sign and a likely exponent, and its partner is not."""
    words = np.frombuffer(data, "<u2", len(data) // 4 * 2).reshape(-1, 2)
    words = words[words[:, 1] & 0x7FFF != 0]
    if len(words) < 256:
        return False
    exponents = words >> 8 & 0x7F
    low, high = ((exponents >= 0x28) & (exponents <= 0x47)).mean(axis=0)
    negative = np.mean(words[:, 1] >= 0x8000)
    varied = len(np.unique(words[:, 1])) > 8
    return bool(high > 0.98 and low < 0.6 and 0.1 < negative < 0.9 and varied)


def _bytes_are_alike(pairs: NDArray[np.uint8]) -> bool:
    """Whether the low and high bytes prefer the same values.

    In loud samples the low byte has no favourites at all. A bitstream knows nothing of pairs, so
    its favourites show in both. By chance, the correlation has a standard deviation of 0.08.
    """
    if np.bincount(pairs[:, 1] - pairs[:, 0]).max() > len(pairs) / 4:  # 8 bits, widened to 16
        return False
    counts = np.array([np.bincount(column, minlength=256)[1:-1] for column in pairs.T])
    if np.count_nonzero(counts[0]) < _MANY_VALUES:
        return False
    # Steps leave out broad trends, and roots keep a single value from deciding.
    low, high = np.diff(np.sqrt(counts))
    return bool(low @ high > 0.55 * np.sqrt((low @ low) * (high @ high)))


def _smoother_reading(data: bytes, channels: int) -> str | None:
    """Name the way of reading the bytes that turns white noise into a waveform."""
    readings = [
        ("big-endian samples, or samples that are one byte out of step", ">i2", 0, 2),
        *(("24-bit samples", "<i2", shift, 3) for shift in range(3)),
    ]
    for name, dtype, shift, width in readings:
        samples = np.ndarray((len(data) // width - 1,), dtype, data, shift, (width,))
        if _smoothness(samples.astype(np.float32), channels) > 0.7:
            return name
    return None


def _smoothness(samples: NDArray[np.float32], channels: int) -> float:
    """Return the size of the correlation between each sample and the next in its channel."""
    samples = samples - samples.mean()
    return abs(float(samples[channels:] @ samples[:-channels])) / (float(samples @ samples) + 1)


FINGERPRINTS: dict[Encoding, Callable[[bytes, int], str | None]] = {
    Encoding.PCM_S16LE: _instead_of_integers,
    Encoding.PCM_F32LE: _instead_of_floats,
}
"""For each stated encoding, a function that names what else the bytes and channels look like."""
