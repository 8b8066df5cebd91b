"""What a companion app needs of a stream. Each test runs over gRPC and over the WebSocket."""

import numpy as np
import pytest
import soxr

from tests.support.sounds import RATE, forest, sample, silence
from tests.support.streams import CONFIG, chunks, only, over_grpc, over_websocket, pcm

pytestmark = pytest.mark.parametrize("talk", [over_grpc, over_websocket])

QUIETLY = CONFIG | {"changes_only": True, "heartbeat_s": 2}


def _at(rate, samples):
    return pcm(soxr.resample(samples, RATE, rate))


def test_a_change_of_program_alone_is_announced(server, talk):
    resume = QUIETLY | {"last_label": "in_vehicle", "last_program": "speech_in_car", "hold_s": 5}
    answers = talk(server, [resume, pcm(sample("car", 12))])
    (change,) = only("change", answers)
    assert (change["previous_label"], change["label"]) == ("in_vehicle", "in_vehicle")
    assert (change["program"], change["start_s"]) == ("noise_reduction", pytest.approx(6, abs=1.5))
    programs = [beat["program"] for beat in only("heartbeat", answers)]
    assert (programs[0], programs[-1]) == ("speech_in_car", "noise_reduction")


def test_a_client_that_resumes_with_its_label_alone_is_not_left_in_a_held_program(server, talk):
    answers = talk(server, [QUIETLY | {"last_label": "in_vehicle"}, pcm(sample("car", 30))])
    (change,) = only("change", answers)
    assert (change["program"], change["end_s"]) == ("noise_reduction", pytest.approx(13, abs=1))


@pytest.mark.parametrize("task", ["scene", "chainsaw", "egocentric"])
def test_a_heartbeat_says_when_the_microphone_is_dead(server, talk, task):
    sound = np.r_[forest(10), silence(1.8), forest(8.2), silence(20), forest(15)]
    answers = talk(server, [QUIETLY | {"task": task}, pcm(sound)])
    beats = only("heartbeat", answers)
    assert {beat["silent"] for beat in beats if 23 < beat["offset_s"] < 36} == {True}
    assert {beat["silent"] for beat in beats if not 19 < beat["offset_s"] < 40} == {False}
    if task == "scene":
        dead = [change for change in only("change", answers) if change["end_s"] > 22][:2]
        assert [change["silent"] for change in dead] == [True, False]
        assert [change["end_s"] for change in dead] == pytest.approx([23, 40], abs=1)


def test_the_gain_and_the_offset_may_change(server, talk):
    sound = pcm(sample("car", 4.8))
    updates = [{"update": {"gain_db": 0}}, {"update": {"gain_db": 12, "spl_offset_db": 88}}]
    config = CONFIG | {"gain_db": -10, "spl_offset_db": 100}
    answers = talk(server, [config, sound, updates[0], sound, updates[1], sound])
    levels = np.array([window["level_dba"] for window in only("window", answers)])
    np.testing.assert_allclose(levels[11:18] - levels[1:8], 10, atol=0.11)
    np.testing.assert_allclose(levels[20:28], levels[10:18], atol=0.3)


@pytest.mark.parametrize(("task", "channels"), [("scene", 1), ("chainsaw", 2)])
def test_the_rate_may_change(server, talk, task, channels):
    config = CONFIG | {"task": task, "channels": channels}
    parts = np.split(sample("music", 12), [4 * RATE, round(4.05 * RATE), 8 * RATE])
    sent = [config]
    for rate, part in zip([16000, 8000, 48000, 44100], parts, strict=True):
        both = np.repeat(part[:, None], channels, axis=1)
        sent += [{"update": {"sample_rate": rate}}, *chunks(_at(rate, both), 3001)]
    changed = talk(server, sent)
    steady = talk(server, [config, pcm(np.repeat(sample("music", 12)[:, None], channels, axis=1))])
    assert changed[-1][1]["duration_s"] == 12
    measure, tolerance = ("level_dba", 0.3) if task == "scene" else ("probability", 0.05)
    for ours, theirs in zip(only("window", changed), only("window", steady), strict=True):
        assert (ours["start_s"], ours["end_s"]) == (theirs["start_s"], theirs["end_s"])
        assert ours[measure] == pytest.approx(theirs[measure], abs=tolerance)


def test_a_streams_data_log_is_the_timelines(server, talk):
    sound = pcm(np.r_[sample("car", 7), sample("music", 5.3)])
    options = {"encoding": "pcm_s16le", "sample_rate": RATE, "spl_offset_db": 110}
    ours = talk(server, [options, *chunks(sound)])[-1][1]
    theirs = server.result("timeline", sound, **options)["summary"]
    assert ours["leq_dba"] == theirs["leq_dba"]
    assert ours["seconds_by_level"] == theirs["seconds_by_level"]


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ([CONFIG, {"update": {"gain_db": 99}}], "gain_db"),
        ([CONFIG, {"update": {"sample_rate": 16}}], "16 Hz"),
        ([CONFIG, {"update": {"spl_offset_db": 99}}], "only if the config had one"),
        ([CONFIG | {"last_program": "disco"}], "last_program"),
        ([CONFIG | {"task": "chainsaw", "last_program": "music"}], "last_program"),
        ([CONFIG | {"programs": {"disco": "music"}}], "'disco'"),
    ],
)
def test_a_mistake_is_named(server, talk, sent, words):
    ((kind, error),) = talk(server, sent)
    assert (kind, error["code"]) == ("error", "invalid_option")
    assert words in error["detail"]
