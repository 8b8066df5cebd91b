"""Bytes that are not the samples that they are said to be are refused, and real samples never."""

import numpy as np
import pytest
import soxr

from earscape.audio.codecs import open_live_decoder
from earscape.audio.enums import StreamEncoding
from earscape.errors import InvalidOptionError
from tests.audio.reading import decoded
from tests.support.sounds import RATE, amr, encoded, noise, sample, saved

X = sample("music", 10) + noise(10, level=0.002)
S16 = StreamEncoding.PCM_S16LE
F32 = StreamEncoding.PCM_F32LE


def _integers(x):
    return (np.asarray(x) * 32768).clip(-32768, 32767).astype("<i2")


def _stream(data, encoding=S16, size=1 << 16, channels=1):
    decoder = open_live_decoder(encoding, RATE, channels)
    for at in range(0, len(data), size):
        decoder.add(data[at : at + size])
        decoder.take()


OTHERS = {
    "WebM": (lambda: encoded(X, "webm", "libopus", seekable=False), "WebM"),
    "Ogg": (lambda: encoded(X, "ogg", "libopus"), "Ogg"),
    "MP3": (lambda: encoded(X, "mp3", "libmp3lame"), "MP3"),
    "bare MP3": (lambda: encoded(X, "mp3", "libmp3lame", write_xing="0", id3v2_version="0"), "MP3"),
    "AAC": (lambda: encoded(X, "adts", "aac"), "AAC"),
    "M4A": (lambda: encoded(X, "ipod", "aac"), "M4A|AAC"),
    "TS": (lambda: encoded(X, "mpegts", "aac"), "transport"),
    "FLAC": (lambda: saved(X, form="FLAC"), "FLAC|compressed"),
    "floats": (X.astype("<f4").tobytes, "pcm_f32le"),
    "floats from integers": ((_integers(X) / np.float32(32768)).tobytes, "pcm_f32le"),
    "floats after silence": (lambda: bytes(400_000) + X.astype("<f4").tobytes(), "pcm_f32le"),
    "big-endian": (lambda: _integers(X).astype(">i2").tobytes(), "big-endian"),
    "24-bit": (lambda: saved(X, subtype="PCM_24")[44:], "24-bit"),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_other_encodings_are_refused_however_they_are_cut(kind):
    make, cause = OTHERS[kind]
    data = make()
    for size in (3, 1025, 1 << 20):
        with pytest.raises(InvalidOptionError, match=cause):
            _stream(data, size=size)
    with pytest.raises(InvalidOptionError, match=cause):
        decoded(data, encoding="pcm_s16le", sample_rate=RATE)


_TOO_RANDOM = pytest.mark.xfail(strict=True, reason="midway, FLAC's bytes are like white noise")


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=[_TOO_RANDOM] * (kind == "FLAC")) for kind in OTHERS]
)
def test_other_encodings_are_refused_when_joined_midway(kind):
    data = OTHERS[kind][0]()
    for start in (5000, 7002, 9004):
        with pytest.raises(InvalidOptionError, match="given as pcm_s16le"):
            _stream(data[start:])


def test_a_header_is_refused_in_any_encoding():
    for data in (saved(X), saved(X, form="AIFF"), saved(X, form="CAF"), amr(X)):
        for encoding in (S16, F32):
            with pytest.raises(InvalidOptionError, match="header"):
                _stream(data, encoding, size=1)


@pytest.mark.parametrize("x", [X, X / 100, X * 5, np.c_[X, 0 * X]])
def test_integers_are_not_floats(x):
    with pytest.raises(InvalidOptionError, match="16-bit samples"):
        _stream(_integers(x).tobytes(), F32)


def _real_sounds():
    rng = np.random.default_rng(0)
    t = np.arange(2 * RATE) / RATE
    for level in (1e-5, 1e-4, 0.01, 0.2, 0.3, 0.5, 1, 3, 100):
        yield rng.normal(0, level, len(t))
        yield X[: len(t)] * 20 * level
        yield rng.normal(0, level, len(t)) * (t % 0.02 < 0.01)
    for _ in range(20):
        uniform = rng.uniform(-1, 1, len(t))
        yield uniform
        yield np.round(uniform * 127) * rng.choice([255, 256, 257, 258]) / 32768
        yield np.c_[uniform, X[: len(t)]]
        yield rng.uniform(-1, 1) + rng.normal(0, 10 ** rng.uniform(-6, -1), (len(t), 2))
        yield np.c_[X[: len(t)], np.full(len(t), rng.uniform(0.3, 0.55))]
        tone = np.sin(2 * np.pi * rng.choice([50, 440, 1000, 3999, 4000, 7900]) * t)
        yield tone * rng.uniform(0.3, 1)
        yield np.sign(tone) * rng.uniform(0.4, 0.6) + rng.normal(0, 0.002, len(t))
    yield np.sin(np.pi * 4000 * t**2)
    yield soxr.resample(rng.normal(0, 0.3, RATE), 8000, RATE)


def test_real_samples_are_never_refused():
    count = 0
    for x in _real_sounds():
        _stream(_integers(x).tobytes(), channels=x.ndim)
        _stream(x.astype("<f4").tobytes(), F32, channels=x.ndim)
        count += 1
    _stream((noise(2) * np.exp(-np.arange(2 * RATE) / 100)).astype("<f4").tobytes(), F32)
    assert count > 150
