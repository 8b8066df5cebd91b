"""Level, speech and scores in clips and timelines, and the data log."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earscape import SceneResult, TimelineOptions, TimelineResult
from earscape.audio.limits import Limits
from earscape.models.pipeline import Pipeline
from earscape.tasks.scene import SceneOptions
from earscape.tasks.sources import Part
from earscape.tasks.timeline import TIMELINE
from tests.support.server import assert_one_line_error, earscape
from tests.support.sounds import RATE, noise, sample, saved, silence, spoken

OFFSET_DB = 110


def tone(level_dba, seconds):
    times = np.arange(round(seconds * RATE)) / RATE
    amplitude = np.sqrt(2) * 10 ** ((level_dba - OFFSET_DB) / 20)
    return (amplitude * np.sin(2 * np.pi * 1000 * times)).astype(np.float32)


def test_a_level_counts_the_gain_and_the_offset(server, client):
    clip = saved(tone(72, 3))
    assert server.result("scene", clip)["level_dba"] == pytest.approx(72 - OFFSET_DB, abs=0.11)
    result = client.scene(clip, SceneOptions(gain_db=-6, spl_offset_db=OFFSET_DB))
    assert result.level_dba == pytest.approx(66, abs=0.11)


def test_the_data_log_leaves_a_dead_microphone_out(server):
    sound = saved(np.r_[tone(52, 30), silence(20), tone(82, 10)])
    summary = server.result("timeline", sound, spl_offset_db=OFFSET_DB, windows=False)["summary"]
    assert summary["leq_dba"] == pytest.approx(76, abs=0.2)
    seconds = summary["seconds_by_level"]
    assert (seconds["50"], seconds["80"]) == pytest.approx((30, 10), abs=1)
    assert list(seconds) == sorted(seconds, key=int)
    assert sum(seconds.values()) + summary["silent_s"] == pytest.approx(60, abs=1)
    nothing = server.result("timeline", saved(silence(3)))["summary"]
    assert (nothing["leq_dba"], nothing["seconds_by_level"]) == (None, {})


@given(st.floats(0.11, 5), st.floats(0, 1))
def test_a_burst_counts_the_same_wherever_it_is(engine, seconds, where):
    sound = tone(50, seconds + 0.4)
    start = round(where * seconds * RATE)
    sound[start : start + RATE // 4] = tone(80, 0.25)
    options = {"sample_rate": RATE, "spl_offset_db": OFFSET_DB}
    clip = engine.scene(sound, SceneOptions(**options))
    summary = engine.timeline(sound, TimelineOptions(**options)).summary
    assert clip.level_dba == pytest.approx(clip.level_dbfs + OFFSET_DB, abs=0.5)
    assert summary.leq_dba == pytest.approx(clip.level_dbfs + OFFSET_DB, abs=0.5)
    assert sum(summary.seconds_by_level.values()) == pytest.approx(clip.duration_s, abs=0.03)


def test_each_file_of_a_source_has_its_own_levels_and_they_add_up(engine):
    levels = [82, 42, 67]
    sound = np.concatenate([tone(level, 7) for level in levels])
    options = TimelineOptions(sample_rate=RATE, spl_offset_db=OFFSET_DB)
    model = engine.registry.find("scene")
    analyser = TIMELINE.analyser(model.manifest, options)
    pipeline = Pipeline(TIMELINE.pipeline(model, options, engine.registry), options, Limits())
    for scored in pipeline.read(sound):
        analyser.push(scored)
    analyser.close(21)
    files = [analyser.take(Part(7 * n, 7, last=n == 2))["summary"] for n in range(3)]
    assert [file.leq_dba for file in files] == pytest.approx(levels, abs=0.3)
    assert [sum(file.seconds_by_level.values()) for file in files] == pytest.approx([7] * 3)
    whole = engine.timeline(sound, options).summary
    seconds = sum((Counter(file.seconds_by_level) for file in files), Counter())
    assert seconds == pytest.approx(whole.seconds_by_level, abs=1e-6)
    heard = [file for file in files if file.leq_dba is not None]
    energy = sum(sum(x.seconds_by_level.values()) * 10 ** (x.leq_dba / 10) for x in heard)
    assert 10 * np.log10(energy / seconds.total()) == pytest.approx(whole.leq_dba, abs=0.11)


def test_a_segments_level_is_that_of_its_own_time(engine):
    sound = np.r_[sample("wind", 12) / 4, 3 * sample("car", 12)]
    segments = engine.timeline(sound, TimelineOptions(sample_rate=RATE)).segments
    assert len(segments) > 1
    for segment in segments:
        own = sound[round(segment.start_s * RATE) : round(segment.end_s * RATE)]
        expected = engine.scene(own, SceneOptions(sample_rate=RATE)).level_dba
        assert segment.level_dba == pytest.approx(expected, abs=0.5)


def test_windows_have_speech_and_on_request_scores(server, client):
    voice = spoken("We could walk along the river, and then have lunch at the old mill.")
    sound = saved(np.r_[sample("car"), np.resize(voice, 6 * RATE) + sample("car") / 4])
    plain = server.result("timeline", sound)["windows"]
    assert plain[8]["speech_probability"] < 0.2 < 0.8 < plain[-2]["speech_probability"]
    assert "scores" not in plain[0]
    windows = client.timeline(sound, TimelineOptions(scores=True)).windows
    assert [w.level_dba for w in windows] == [w["level_dba"] for w in plain]
    for window in windows:
        assert sum(window.scores.values()) == pytest.approx(1, abs=1e-3)
        assert window.scores[window.label] == pytest.approx(window.confidence, abs=1e-4)


@pytest.mark.parametrize(("task", "kind"), [("scene", SceneResult), ("timeline", TimelineResult)])
def test_results_of_the_last_release_still_open(server, task, kind):
    new = {"level_dba", "snr_db", "leq_dba", "seconds_by_level", "unknown_s"}
    if task == "timeline":
        new.add("speech_probability")
    text = server.post(task, saved(sample("car"))).text
    old = json.loads(text, object_hook=lambda x: {k: v for k, v in x.items() if k not in new})
    assert kind.model_validate(old).rows()[0]["level_dba"] is None


def test_calibration_from_a_known_level(server):
    recording = saved(sample("car"))
    offset_db = float(earscape("calibrate", "-", "--level-dba", 68.5, stdin=recording).stdout)
    assert server.result("scene", recording, spl_offset_db=offset_db)["level_dba"] == 68.5
    for sound, word in ((silence(2), "silent"), (noise(2, level=1), "clipped")):
        refused = earscape("calibrate", "-", "--level-dba", 94, stdin=saved(sound))
        assert_one_line_error(refused, word)


def test_the_speech_to_noise_ratio_follows_the_mixture(client):
    voice = np.resize(spoken("We could walk along the river, and then have lunch."), 6 * RATE)
    car = sample("car") / 4
    voice *= np.std(car) / np.std(voice)
    ratios = []
    for gain in (0, 1, 4):
        sound = saved(car + gain * voice)
        clip = client.scene(sound, SceneOptions(model="scene-open"))
        windows = client.timeline(sound, TimelineOptions(model="scene-open")).windows
        assert windows[-1].snr_db == pytest.approx(clip.snr_db, abs=4)
        ratios.append(clip.snr_db)
    assert ratios == pytest.approx([-15, 0, 12], abs=5)
    assert client.scene(saved(silence(2)), SceneOptions(model="scene-open")).snr_db is None
