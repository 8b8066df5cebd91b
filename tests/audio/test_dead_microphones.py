"""A microphone that rests on a constant offset is silent."""

import io

import numpy as np
import pytest
import soundfile
import soxr

from earscape import ListenConfig
from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.audio.mono import MonoStream
from earscape.audio.resampler import Resampler
from tests.support.sounds import RATE, encoded, noise

RATES = [4000, 8000, 11025, 16000, 22050, 44100, 44101, 48000, 192000]


def _dead(rate, offsets, seconds=3):
    return np.tile(np.float32(offsets), (seconds * rate, 1))


def _file(samples, rate, subtype="PCM_16", form="WAV"):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=form)
    return file.getvalue()


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("offsets", [[0.002], [-0.9], [0.05, -0.7], [0, 0.31, 0.77, -0.2]])
def test_at_any_rate_and_width(engine, rate, offsets):
    body = _file(_dead(rate, offsets), rate)
    assert engine.scene(body).silent
    assert engine.timeline(body).silent
    assert engine.chainsaw(body).silent


@pytest.mark.parametrize(
    ("form", "subtype"),
    [("WAV", "PCM_U8"), ("WAV", "PCM_24"), ("WAV", "FLOAT"), ("WAV", "ULAW"), ("FLAC", "PCM_16")],
)
def test_in_any_encoding(engine, form, subtype):
    assert engine.scene(_file(_dead(44100, [0.3, 0.05]), 44100, subtype, form)).silent


@pytest.mark.parametrize("seconds", [2, 5.5, 12])
@pytest.mark.parametrize("offset", [0.002, 0.05])
@pytest.mark.parametrize(
    ("form", "codec"),
    [
        ("mp3", "libmp3lame"),
        ("ipod", "aac"),
        pytest.param(
            "ogg",
            "libopus",
            marks=pytest.mark.xfail(strict=True, reason="its encoder makes a thump of an offset"),
        ),
    ],
)
def test_in_a_lossy_encoding(engine, form, codec, offset, seconds):
    assert engine.scene(encoded(np.full(int(seconds * RATE), offset, "f4"), form, codec)).silent


def test_quiet_sound_on_an_offset_is_still_heard(engine):
    assert not engine.scene(encoded(noise(3, level=3e-4) + 0.05, "mp3", "libmp3lame")).silent


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_in_a_stream(engine, rate):
    session = engine.listen(ListenConfig(sample_rate=rate, channels=2))
    data = _file(_dead(rate, [0.05, 0.4]), rate)[44:]
    for at in range(0, len(data), 1025):
        session.push(data[at : at + 1025])
    assert session.finish()[-1].silent


@pytest.mark.parametrize("rate", RATES)
def test_holding_the_edges_changes_nothing_between_them(rate):
    x = np.resize(noise(3), rate + 7)
    resampler = Resampler(rate, RATE)
    pieces = [resampler.push(piece) for piece in np.split(x, [0, 1, 50, 3000])]
    ours = np.concatenate([*pieces, resampler.push(x[:0], last=True)])
    plain = soxr.resample(x, rate, RATE)
    assert len(ours) == len(plain)
    assert ours[600:-600] == pytest.approx(plain[600:-600], abs=1e-4)


def test_the_channel_is_the_one_followed_while_there_was_sound():
    x = np.zeros((10 * RATE, 3), np.float32)
    x[6 * RATE : 7 * RATE, 1] = noise(1, level=0.01)
    x[7 * RATE :, 2] = noise(3)
    for chosen, expected in ((None, 2), (1, 1)):
        mono = MonoStream(RATE, Limits(), chosen)
        mono.push(Block(x, RATE))
        assert mono.channel == expected
