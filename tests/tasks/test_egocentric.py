import json

import numpy as np
import pytest

from earscape import EgocentricOptions
from tests.support.server import assert_one_line_error, assert_problem, earscape
from tests.support.sounds import RATE, encoded, sample, saved, silence, spoken


def test_a_single_5_s_clip(server):
    result = server.result("egocentric", saved(sample("car", 5), 44100))
    (segment,) = result["segments"]
    assert (segment["label"], segment["wearer_speaking"]) == ("transit", False)
    assert (segment["start_s"], segment["end_s"]) == pytest.approx((0, 5), abs=0.03)
    assert sum(segment["scores"].values()) == pytest.approx(1, abs=1e-3)
    assert (result["summary"]["change_rate"], result["summary"]["coverage"]) == (0, 1)


def test_an_hour_in_one_place(engine):
    summary = engine.egocentric(sample("car", 3600), EgocentricOptions(sample_rate=RATE)).summary
    assert summary.seconds_by_label == pytest.approx({"transit": 3600}, abs=0.1)
    assert (summary.steps, summary.change_rate, summary.transitions) == (60, 0, [])


def test_the_wearers_voice_is_noticed_and_does_not_hide_the_place(server):
    voice = np.resize(
        spoken("I will be at the station in about ten minutes, if we keep moving."), 5 * RATE
    )
    sound = sample("car", 10) / 2 + np.r_[silence(5), voice * 1.5]
    segments = server.result("egocentric", saved(sound))["segments"]
    assert [(s["label"], s["wearer_speaking"]) for s in segments] == [
        ("transit", False),
        ("transit", True),
    ]


def test_a_dead_microphones_time_is_kept_apart(server):
    result = server.result("egocentric", saved(np.r_[sample("car", 5), silence(10.1)]))
    assert [segment["silent"] for segment in result["segments"]] == [False, True, True]
    assert result["summary"]["seconds_by_label"] == {"transit": 5}
    assert result["summary"]["silent_s"] == 10


@pytest.mark.parametrize("suffix", [".npy", ".csv", ".csv.gz"])
def test_features_give_the_answer_of_their_audio(server, tmp_path, suffix):
    audio, features = tmp_path / "shift.m4a", tmp_path / f"shift{suffix}"
    sound = np.r_[sample("car", 7), silence(9), spoken("Good morning, and how are we today?")]
    audio.write_bytes(encoded(sound, "ipod", "aac"))
    assert earscape("features", audio, "--output", features).returncode == 0
    expected = server.result("egocentric", audio.read_bytes())
    by_command = json.loads(earscape("egocentric", features, "--format", "json").stdout)
    for result in (server.result("egocentric", features.read_bytes()), by_command):
        assert (result["segments"], result["summary"]) == (
            expected["segments"],
            expected["summary"],
        )
    assert [segment["silent"] for segment in expected["segments"]][:3] == [False, False, True]


def test_features_of_bad_audio_leave_no_file(tmp_path):
    (tmp_path / "bad.wav").write_bytes(saved(np.r_[sample("car", 60), np.nan], subtype="FLOAT"))
    assert_one_line_error(earscape("features", "bad.wav", "--output", "f.npy", cwd=tmp_path), "NaN")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.wav"]


def test_another_programs_features_are_refused_by_name(server):
    response = server.post("egocentric", b"frameTime,F0_sma,mfcc_sma[1]\n0,1,2\n")
    assert_problem(response, 422, "feature_mismatch", "band_0")
