"""Each test runs over gRPC and over the WebSocket."""

import threading
import time
from itertools import pairwise

import grpc
import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.server import running_server
from tests.support.sounds import RATE, SAMPLES, forest, sample, saw, silence
from tests.support.streams import CONFIG, chunks, only, opus_packets, over_grpc, over_websocket, pcm

pytestmark = pytest.mark.parametrize("talk", [over_grpc, over_websocket])

JOURNEY = np.concatenate([sample(name, 20) for name in SAMPLES])
MIXED = np.concatenate([sample("music", 5), silence(4), saw(6), sample("car", 7)])
ROUTES = {
    "scene": ("timeline", "windows"),
    "chainsaw": ("chainsaw", "windows"),
    "egocentric": ("egocentric", "segments"),
}


def assert_same(streamed, expected):
    assert len(streamed) == len(expected)
    for ours, theirs in zip(streamed, expected, strict=True):
        for name, value in theirs.items():
            assert ours[name] == pytest.approx(value, abs=1.01e-4), name


@settings(max_examples=15)
@pytest.mark.parametrize("task", ROUTES)
@given(
    rate=st.sampled_from([8000, 16000, 44100]),
    channels=st.integers(1, 3),
    seconds=st.floats(0.11, 22),
    seed=st.integers(0, 1000),
)
def test_any_chunking_gives_the_windows_of_rest(server, talk, task, rate, channels, seconds, seed):
    rng = np.random.default_rng(seed)
    x = soxr.resample(np.roll(MIXED, seed * 350)[: round(seconds * RATE)], RATE, rate)
    data = pcm(x[:, None] * rng.uniform(-1, 1, channels))
    cuts = [0, *sorted(rng.integers(len(data), size=rng.choice([0, 5, 300]))), len(data)]
    form = {"encoding": "pcm_s16le", "sample_rate": rate, "channels": channels}
    answers = talk(server, [{"task": task, **form}, *(data[a:b] for a, b in pairwise(cuts))])

    route, field = ROUTES[task]
    expected = server.result(route, data, **form)
    assert_same(only("window", answers), expected[field])
    kind, summary = answers[-1]
    assert (kind, summary["duration_s"]) == ("summary", expected["duration_s"])
    if task == "chainsaw":
        assert summary["detected"] == expected["detected"]
    else:
        assert summary["seconds_by_label"] == expected["summary"]["seconds_by_label"]


def test_changes_come_with_their_programs(server, talk):
    config = CONFIG | {"start_time": "2026-03-14T05:30:00Z"}
    changes = only("change", talk(server, [config, *chunks(pcm(JOURNEY))]))
    assert [(c["previous_label"], c["label"], c["program"]) for c in changes] == [
        (None, "wind_turbulence", "wind_reduction"),
        ("wind_turbulence", "in_vehicle", "noise_reduction"),
        ("in_vehicle", "music", "music"),
    ]
    assert changes[2]["start_time"].startswith(f"2026-03-14T05:30:{changes[2]['start_s']:g}")


def test_a_change_comes_within_seconds(server, talk):
    changes = only("change", talk(server, [CONFIG, pcm(JOURNEY)]))
    assert 40 < changes[2]["end_s"] < 44


def test_a_chainsaw_starts_and_stops(server, talk):
    sound = forest(60) + np.r_[silence(20), saw(12), silence(28)]
    answers = talk(server, [CONFIG | {"task": "chainsaw"}, *chunks(pcm(sound))])
    changes = only("change", answers)
    assert [change["label"] for change in changes] == ["environment", "chainsaw", "environment"]
    assert [change["start_s"] for change in changes] == pytest.approx([0, 20, 32], abs=3)
    assert sum(answers[-1][1]["seconds_by_label"].values()) == pytest.approx(60)


def test_changes_only_has_heartbeats_in_place_of_windows(server, talk):
    config = CONFIG | {"changes_only": True, "heartbeat_s": 5}
    answers = talk(server, [config, *chunks(pcm(sample("wind", 30)))])
    assert [kind for kind, _ in answers] == ["change", *["heartbeat"] * 5, "summary"]
    assert answers[2][1] == {
        "offset_s": pytest.approx(12.5, abs=0.5),
        "label": "wind_turbulence",
        "program": "wind_reduction",
        "silent": False,
        "unknown": False,
    }


def test_a_window_comes_as_soon_as_its_last_sample_has(server, talk):
    def sent():
        yield CONFIG
        yield pcm(sample("music")[:15600])
        time.sleep(0.3)
        yield CONFIG  # a mistake ends the stream, without the flush that its end would bring

    assert [kind for kind, _ in talk(server, sent())] == ["window", "error"]


def test_a_resumed_stream_goes_on_without_a_flip(server, talk):
    resume = CONFIG | {"offset_s": 7200, "last_label": "music"}
    answers = talk(server, [resume, pcm(np.r_[sample("wind", 1), sample("music", 10)])])
    assert only("change", answers) == []
    assert [w["start_s"] for w in only("window", answers)[:2]] == [7200, 7200.48]
    assert answers[-1][1]["seconds_by_label"] == {"music": 11}
    (change,) = only("change", talk(server, [resume, pcm(sample("wind", 10))]))
    assert (change["previous_label"], change["label"]) == ("music", "wind_turbulence")


@pytest.mark.parametrize("channels", [1, 2])
def test_opus_packets(server, talk, channels):
    # An encoder may change between mono and stereo as its bit rate does.
    packets = opus_packets("mono")[:250] + opus_packets("stereo")[250:]
    config = {"encoding": "opus", "channels": channels}
    answers = talk(server, [config, *packets[:9], b"", *packets[9:]])
    assert answers[-1][1]["seconds_by_label"] == pytest.approx({"wind_turbulence": 10}, abs=0.05)


INVALID, MISSING = grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND
MISTAKES = {
    "audio first": ([b"\0\0"], INVALID, "protocol_error", "must be the config"),
    "nothing": ([], INVALID, "protocol_error", "must be the config"),
    "second config": ([CONFIG, b"\0\0", CONFIG], INVALID, "protocol_error", "second config"),
    "unknown model": ([CONFIG | {"model": "nope"}], MISSING, "model_not_found", "'nope'"),
    "other task's model": ([CONFIG | {"model": "chainsaw"}], INVALID, "invalid_option", "chainsaw"),
    "no rate": ([{"task": "scene"}], INVALID, "invalid_option", "sample_rate"),
    "bad rate": ([CONFIG | {"sample_rate": 16}], INVALID, "invalid_option", "16 Hz"),
    "bad channel": ([CONFIG | {"channel": 2}], INVALID, "invalid_option", "no channel 2"),
    "other task's option": ([CONFIG | {"threshold": 0.5}], INVALID, "invalid_option", "threshold"),
    "unknown label": ([CONFIG | {"last_label": "disco"}], INVALID, "invalid_option", "last_label"),
    "no audio": ([CONFIG], INVALID, "empty_audio", "too short"),
    "a file": ([CONFIG, b"RIFF" + bytes(40000)], INVALID, "invalid_option", "header"),
    "NaN": ([CONFIG | {"encoding": "pcm_f32le"}, b"\xff" * 80000], INVALID, "damaged_audio", "NaN"),
    "not Opus": ([{"encoding": "opus"}, b"\xff\xff"], INVALID, "damaged_audio", "Opus"),
    "Ogg": ([{"encoding": "opus"}, b"OggS" + bytes(99)], INVALID, "damaged_audio", "Ogg"),
    "huge chunk": (
        [CONFIG, bytes(5 << 20)],
        grpc.StatusCode.RESOURCE_EXHAUSTED,
        "limit_exceeded",
        "chunk",
    ),
}


@pytest.mark.parametrize("case", MISTAKES)
def test_a_mistake_is_named(server, talk, case):
    sent, status, code, words = MISTAKES[case]
    ((kind, error),) = talk(server, sent)
    assert (kind, error["code"], error.get("grpc", status)) == ("error", code, status)
    assert words in error["detail"]


def test_the_cap_on_streams_and_the_idle_timeout(talk):
    finished, first = threading.Event(), []

    def silent():
        yield CONFIG
        finished.wait(30)

    with running_server(EARSCAPE_MAX_STREAMS="1", EARSCAPE_IDLE_TIMEOUT_S="3") as server:
        holder = threading.Thread(target=lambda: first.extend(talk(server, silent())))
        holder.start()
        time.sleep(1)
        assert talk(server, [CONFIG])[0][1]["code"] == "overloaded"
        holder.join(30)
        finished.set()
        assert first[0][1]["code"] == "idle_timeout"
        assert talk(server, [CONFIG, pcm(sample("wind"))])[-1][0] == "summary"
