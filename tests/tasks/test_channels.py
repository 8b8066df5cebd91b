"""A saw is found on any of up to four channels."""

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from earscape import ChainsawOptions, Change, ListenConfig
from earscape.models.model import Model
from tests.support.sounds import RATE, forest, sample, saved, saw, silence

FAINT_SAW = forest(24) + np.r_[silence(6), saw(12), silence(6)]
WIND = sample("wind", 24) * 4 * FAINT_SAW.std() / sample("wind", 24).std()


@pytest.mark.parametrize(("channels", "channel"), [(2, 0), (2, 1), (3, 1), (4, 3)])
def test_wind_on_the_others_does_not_hide_it(server, client, channels, channel):
    sound = np.column_stack([FAINT_SAW if n == channel else WIND for n in range(channels)])
    (alone,) = server.result("chainsaw", saved(FAINT_SAW))["events"]
    (event,) = server.result("chainsaw", saved(sound))["events"]
    assert (alone["channel"], event["channel"]) == (0, channel)
    assert event["probability"] == pytest.approx(alone["probability"], abs=0.05)
    config = ListenConfig(
        task="chainsaw", encoding="pcm_f32le", sample_rate=RATE, channels=channels
    )
    messages = client.listen([sound.astype("<f4").tobytes()[: 1 << 22]], config)
    changes = [(m.label, m.channel) for m in messages if isinstance(m, Change)]
    assert ("chainsaw", channel) in changes


def test_a_chosen_channel_is_the_only_one(engine):
    sound = saved(np.column_stack([WIND, FAINT_SAW]))
    assert not engine.chainsaw(sound, ChainsawOptions(channel=0)).detected
    assert [e.channel for e in engine.chainsaw(sound, ChainsawOptions(channel=1)).events] == [1]


def test_identical_channels_are_scored_once(engine, monkeypatch):
    frames = []
    run = Model.run
    engine.chainsaw(saved(FAINT_SAW))  # loading a model runs it too
    monkeypatch.setattr(Model, "run", lambda m, x, h: frames.append(len(x)) or run(m, x, h))

    def work(*channels):
        frames.clear()
        engine.chainsaw(saved(np.column_stack(channels)))
        return sum(frames)

    assert work(*[FAINT_SAW] * 4) == work(FAINT_SAW)
    assert work(WIND, FAINT_SAW, WIND, FAINT_SAW) == 2 * work(FAINT_SAW)


@settings(max_examples=10)
@given(
    rate=st.sampled_from([8000, 22050, 48000]),
    same_s=st.floats(0, 20),
    chunk=st.integers(5000, 300_000),
)
def test_a_channel_that_parts_from_its_twin_scores_as_it_would_alone(engine, rate, same_s, chunk):
    left = soxr.resample(forest(24, seed=3), RATE, rate)
    right = soxr.resample(FAINT_SAW, RATE, rate)
    right[: round(same_s * rate)] = left[: round(same_s * rate)]
    alone = [
        [w.probability for w in engine.chainsaw(x, ChainsawOptions(sample_rate=rate)).windows]
        for x in (left, right)
    ]
    config = ListenConfig(task="chainsaw", encoding="pcm_f32le", sample_rate=rate, channels=2)
    session = engine.listen(config)
    data = np.column_stack([left, right]).tobytes()
    messages = [m for at in range(0, len(data), chunk) for m in session.push(data[at : at + chunk])]
    messages += session.finish()
    scores = [m.probability for m in messages if hasattr(m, "headline")]
    np.testing.assert_allclose(scores, np.maximum(*alone), atol=2e-3)
