"""However a stream is cut, its windows are the same."""

import tracemalloc
from itertools import repeat

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from earscape import Encoding, Options
from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.audio.pcm import PcmDecoder, PcmFormat
from earscape.models.pipeline import Pipeline
from earscape.models.scored import PipelineConfig
from tests.support.sounds import RATE, noise, sample

SOUND = np.concatenate([sample("music", 9), sample("wind", 9)])


def _listen(model, blocks):
    pipeline = Pipeline(PipelineConfig(model), Options(), Limits())
    for block in blocks:
        yield from pipeline.push(block)
    yield from pipeline.finish()


def _scores(model, blocks):
    return np.concatenate([windows.scores for windows in _listen(model, blocks)])


def _chunked(model, data, size, rate=RATE, channels=1):
    decoder = PcmDecoder(PcmFormat(Encoding.PCM_S16LE, rate, channels))

    def blocks():
        for at in range(0, len(data), size):
            decoder.add(data[at : at + size])
            yield decoder.take()

    return _scores(model, blocks())


def _pcm(samples):
    return (samples * 32767).astype("<i2").tobytes()


@pytest.mark.parametrize("task", ["scene", "chainsaw"])
@given(
    rate=st.sampled_from([8000, 16000, 22050, 48000]),
    stereo=st.booleans(),
    size=st.sampled_from([320, 1025, 1 << 20]) | st.integers(500, 100_000),
    length=st.integers(RATE // 10 + 2, len(SOUND)),
)
def test_any_chunking_gives_the_same_windows(engine, task, rate, stereo, size, length):
    model = engine.registry.get(task)
    x = soxr.resample(SOUND[-length:], RATE, rate)
    fade = np.linspace(0, 1, len(x)) ** 3
    data = _pcm(np.column_stack([x * fade[::-1], -x * fade]) if stereo else x)
    whole = _chunked(model, data, len(data), rate, 1 + stereo)
    np.testing.assert_allclose(_chunked(model, data, size, rate, 1 + stereo), whole, atol=1e-4)


def test_one_byte_at_a_time(engine):
    model, data = engine.registry.get("scene"), _pcm(SOUND[:17000])
    np.testing.assert_allclose(_chunked(model, data, 1), _chunked(model, data, 1 << 20), atol=1e-4)


@pytest.mark.parametrize(
    ("samples", "windows"),
    [
        (1600, 1),
        (15440, 1),
        (15440 + 12, 1),
        (15440 + 1919, 1),
        (15440 + 1920, 2),
        (15440 + 4 * 7680 + 12, 5),
        (10 * RATE, 20),
    ],
)
def test_a_sliver_does_not_become_a_window(engine, samples, windows):
    assert len(_chunked(engine.registry.get("scene"), _pcm(SOUND[:samples]), 9999)) == windows


def test_a_window_hears_no_further_back_than_its_manifest_says(engine):
    model = engine.registry.get("scene")
    skipped = 4
    later = _chunked(model, _pcm(SOUND[skipped * 7680 :]), 1 << 20)
    whole = _chunked(model, _pcm(SOUND), 1 << 20)[skipped:]
    history = model.manifest.history_frames // model.manifest.hop_frames
    np.testing.assert_allclose(later[history:], whole[history:], atol=1e-4)
    assert np.abs(later[0] - whole[0]).max() > 1e-4


def test_memory_does_not_grow_with_length(engine):
    model = engine.registry.get("scene")
    tracemalloc.start()
    half_an_hour = repeat(Block(noise(10)[:, None], RATE), 180)
    windows = sum(len(batch.scores) for batch in _listen(model, half_an_hour))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert windows == 3749
    assert peak < 8e6  # its frames alone would take 46 MB
