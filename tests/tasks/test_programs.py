"""The choice of program, from scores that are made up so that the answer is known."""

from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earscape import TimelineOptions
from earscape.models.registry import Registry
from earscape.models.scored import Scored
from earscape.tasks.base import Resumption
from earscape.tasks.scene.live import SceneDecider
from tests.support.sounds import RATE, sample, saved, spoken

MANIFEST = Registry().find("scene").manifest
NAMES = MANIFEST.label_names
CHAT = [("in_vehicle", 8), ("speech_in_vehicle", 8)] * 4
NEW = Resumption()


def _scores(label):
    shares = label if isinstance(label, dict) else {label: 1}
    return [0.002 + 0.972 * shares.get(name, 0) for name in NAMES]


def decide(script, start=NEW, **options):
    """Return each window and decision for (label or None for silence, seconds[, dB(A)])."""
    rows = [
        (label, *(level or [60]))
        for label, seconds, *level in script
        for _ in range(round(seconds / MANIFEST.hop_s))
    ]
    starts_s = [round(n * MANIFEST.hop_s, 3) for n in range(len(rows))]
    scores = np.array([_scores(label) for label, _ in rows], "f4")
    powers = np.array([[10 ** (level / 10)] * MANIFEST.window_frames for _, level in rows], "f4")
    scored = Scored(
        starts_s,
        [start_s + MANIFEST.window_s for start_s in starts_s],
        np.array([label is None for label, _ in rows]),
        scores,
        np.zeros(len(rows), "f4"),
        powers=powers,
    )
    return list(SceneDecider(MANIFEST, TimelineOptions(**options), start).push(scored))


def switches(script, **options):
    """Return each program, with the start of its first window."""
    windows = (window for window, _ in decide(script, **options))
    return [(p, next(run).start_s) for p, run in groupby(windows, lambda w: w.program)]


def programs(script, **options):
    return [program for program, _ in switches(script, **options)]


def test_speech_attacks_at_once_and_is_held_through_its_pauses():
    assert switches(CHAT) == [("noise_reduction", 0), ("speech_in_car", 8.16)]
    assert len({window.label for window, _ in decide(CHAT)[40:]}) == 2
    assert len(switches(CHAT, hold_s=0)) == len(CHAT)


@pytest.mark.parametrize("hold_s", [0, 10, 40])
def test_the_release_comes_after_the_hold(hold_s):
    _, (program, start_s) = switches([("speech_in_vehicle", 12), ("in_vehicle", 60)], hold_s=hold_s)
    assert program == "noise_reduction"
    assert start_s == pytest.approx(12 + hold_s, abs=MANIFEST.hop_s)


def test_other_surroundings_do_not_wait_for_the_hold():
    _, (program, start_s) = switches([("speech_in_vehicle", 12), ("music", 20)])
    assert (program, start_s) == ("music", pytest.approx(12, abs=1.5))


def test_a_narrow_lead_switches_only_if_it_lasts():
    doubtful = {"music": 0.75, "in_vehicle": 0.25}
    assert programs([("in_vehicle", 8), (doubtful, 4), ("in_vehicle", 8)]) == ["noise_reduction"]
    decisions = [decision for _, decision in decide([("in_vehicle", 8), (doubtful, 20)])[5:]]
    assert [state for state, _ in groupby((d.label, d.program) for d in decisions)] == [
        ("in_vehicle", "noise_reduction"),
        ("music", "music"),
    ]


def test_labels_that_share_a_program_move_nothing():
    assert programs([("in_vehicle", 6), ("in_traffic", 6)] * 4) == ["noise_reduction"]
    assert programs(
        [("music", 6), ("in_traffic", 6)] * 4, programs={"music": "noise_reduction"}
    ) == ["noise_reduction"]


def test_a_gated_pause_is_held_and_a_dead_microphone_is_not():
    talk = ("speech_in_quiet_indoors", 8)
    assert programs([talk, (None, 8), talk]) == ["speech"]
    assert programs([talk, (None, 15), talk]) == ["speech", "quiet", "speech"]


@given(
    st.lists(
        st.tuples(
            st.sampled_from([*NAMES, None]), st.floats(0.5, 8), st.sampled_from([25, 39, 70])
        ),
        min_size=1,
        max_size=8,
    )
)
def test_a_calibrated_quiet_room_never_asks_for_noise_reduction(script):
    for window, _ in decide([("in_vehicle", 5, 70), *script], spl_offset_db=100):
        assert window.level_dba >= 40 or window.program != "noise_reduction"


def test_nor_does_a_clip_or_a_segment(server):
    car = saved(sample("car"))
    for offset, program in (({}, "noise_reduction"), ({"spl_offset_db": 75}, "quiet")):
        clip = server.result("scene", car, **offset)
        (segment,) = server.result("timeline", car, **offset)["segments"]
        assert (clip["label"], clip["program"], segment["program"]) == (
            "in_vehicle",
            *[program] * 2,
        )


@pytest.mark.parametrize("own", ["in_vehicle=car, music=M", '{"noise_reduction": "car"}'])
def test_a_callers_own_programs(server, own):
    car = saved(sample("car"))
    assert server.result("scene", car, programs=own)["program"] == "car"
    assert server.result("timeline", car, programs=own)["windows"][-1]["program"] == "car"


@pytest.mark.parametrize("own", ["disco=loud", "music", "music=", "{", '{"music": 1}'])
def test_a_wrong_map_is_refused(server, own):
    answer = server.post("timeline", saved(sample("car")), programs=own)
    assert answer.status_code == 422
    assert "programs" in answer.json()["detail"]


def test_a_resumed_stream_gets_its_held_program_back():
    start = Resumption(0, NAMES.index("in_vehicle"), "speech_in_car")
    assert programs(CHAT, start=start) == ["speech_in_car"]
    assert programs([("in_vehicle", 20)], start=start) == ["speech_in_car", "noise_reduction"]


def test_a_chat_in_a_car_as_audio(engine):
    voice = np.resize(spoken("We could walk along the river, and then have lunch."), 8 * RATE)
    chat = np.tile(np.r_[voice * 0, voice], 4) + sample("car", 64) / 2
    windows = engine.timeline(chat, TimelineOptions(sample_rate=RATE)).windows[4:]
    first, *later = (next(run) for _, run in groupby(windows, lambda window: window.program))
    assert first.program == "noise_reduction"
    assert 1 <= len(later) <= 3
    assert 8 < later[0].end_s < 10
    assert later[-1].program == "speech_in_car"
