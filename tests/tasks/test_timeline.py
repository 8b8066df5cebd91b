from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earscape import Aggregation, TimelineOptions
from tests.support.sounds import RATE, SAMPLES, sample, saved, silence, spoken

JOURNEY = saved(np.concatenate([sample(name, 30) for name in SAMPLES]))


def test_ten_seconds_give_twenty_windows(server):
    windows = server.result("timeline", saved(sample("music", 10)))["windows"]
    assert [w["start_s"] for w in windows] == pytest.approx(0.48 * np.arange(20))
    assert [w["end_s"] for w in windows] == pytest.approx([*(0.96 + 0.48 * np.arange(19)), 10])
    assert "start_time" not in windows[0]


def test_music_is_music_from_its_start(server):
    segments = server.result("timeline", saved(sample("music", 10)))["segments"]
    assert [segment["label"] for segment in segments] == ["music"]


def test_joined_scenes_become_segments(server):
    result = server.result("timeline", JOURNEY)
    assert [s["label"] for s in result["segments"]] == list(SAMPLES.values())
    assert [s["start_s"] for s in result["segments"]] == pytest.approx([0, 30, 60], abs=3)
    summary = result["summary"]
    assert summary["seconds_by_label"] == pytest.approx(dict.fromkeys(SAMPLES.values(), 30), abs=3)
    assert (summary["step_s"], summary["changes_per_hour"]) == (0.48, 80)
    assert summary["change_rate"] == pytest.approx(2 / (90 / 0.48), abs=1e-6)


@pytest.mark.parametrize("aggregation", sorted(set(Aggregation) - {Aggregation.STEADY}))
def test_the_papers_aggregations_merge_their_windows(server, aggregation):
    result = server.result("timeline", JOURNEY, aggregation=aggregation.value)
    windows = result["windows"]
    changes = [b for a, b in pairwise(windows) if a["label"] != b["label"]]
    assert [(s["start_s"], s["label"]) for s in result["segments"]] == [
        (w["start_s"], w["label"]) for w in [windows[0], *changes]
    ]
    assert [windows[at]["label"] for at in (40, 100, 170)] == list(SAMPLES.values())


@pytest.mark.parametrize("background", [0, 1], ids=["gated", "in wind"])
def test_pauses_in_speech_do_not_change_the_program(server, background):
    sentence = spoken("We could walk along the river, and then have lunch at the old mill.")
    voice = np.tile(np.r_[sentence, silence(1.5)], 8)[: -2 * RATE]
    result = server.result(
        "timeline", saved(voice + background * sample("wind", len(voice) / RATE))
    )
    (segment,) = result["segments"]
    assert segment["label"].startswith("speech_in_")
    assert {w["label"] for w in result["windows"][12:]} == {segment["label"]}


def test_a_dead_microphones_time_is_kept_apart(server):
    result = server.result(
        "timeline", saved(np.r_[sample("wind", 12), silence(20), sample("wind", 12)])
    )
    assert [s["silent"] for s in result["segments"]] == [False, True, False]
    assert result["summary"]["seconds_by_label"] == pytest.approx({"wind_turbulence": 24}, abs=1)
    assert result["summary"]["silent_s"] == pytest.approx(20, abs=1)
    assert result["summary"]["change_rate"] == 0


@pytest.mark.parametrize("seconds", [0.2, 30])
def test_silence_alone(server, seconds):
    result = server.result("timeline", saved(silence(seconds)))
    assert result["silent"]
    assert (result["summary"]["seconds_by_label"], result["summary"]["silent_s"]) == ({}, seconds)


@pytest.mark.parametrize("start", ["2026-03-14T23:59:58+01:00", "2026-03-14 23:59:58 01:00"])
def test_clock_times(server, start):
    result = server.result("timeline", saved(sample("music")), start_time=start)
    assert result["end_time"] == result["segments"][-1]["end_time"] == "2026-03-15T00:00:04+01:00"
    assert result["windows"][1]["start_time"] == "2026-03-14T23:59:58.480000+01:00"


@given(
    st.lists(
        st.tuples(st.sampled_from([*SAMPLES, None]), st.floats(0.1, 8)), min_size=1, max_size=5
    ),
    st.sampled_from(Aggregation),
)
def test_segments_always_tile_the_recording(engine, parts, aggregation):
    x = np.concatenate([sample(name, s) if name else silence(s) for name, s in parts])
    result = engine.timeline(x, TimelineOptions(sample_rate=RATE, aggregation=aggregation))
    assert [s.start_s for s in result.segments] == [0, *(s.end_s for s in result.segments[:-1])]
    assert result.segments[-1].end_s == result.duration_s
    assert all(s.start_s < s.end_s and 0 <= s.confidence <= 1 for s in result.segments)
    total = sum(result.summary.seconds_by_label.values()) + result.summary.silent_s
    total += result.summary.unknown_s
    assert total == pytest.approx(len(x) / RATE, abs=0.01)
