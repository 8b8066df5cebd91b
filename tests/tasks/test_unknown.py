"""With a model for which a very loud sound is none of its labels."""

import numpy as np
import pytest

from earscape import Client, ListenConfig
from earscape.streaming.messages import Change
from tests.support.models import loudness_model, ward_model
from tests.support.server import running_server
from tests.support.sounds import RATE, SAMPLES, noise, sample, saved

FAINT, STRANGE = 0.001, 0.3


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    loudness_model(models, "scene", unknown_above=1)
    ward_model(models, "egocentric", unknown_above=1)
    with running_server("--models", models) as server:
        yield server


def _with_a_siren(seconds):
    return np.r_[noise(10, level=FAINT), noise(seconds, level=STRANGE), noise(10, level=FAINT)]


def test_a_clip_is_flagged_and_keeps_its_nearest_label(served):
    faint, strange = (served.result("scene", saved(noise(2, level=x))) for x in (FAINT, STRANGE))
    assert (faint["unknown"], strange["unknown"], strange["label"]) == (False, True, "loud")
    assert faint["unknown_probability"] < 0.5 < strange["unknown_probability"]


def test_a_passing_sound_changes_no_program(served):
    sound = _with_a_siren(10)
    result = served.result("timeline", saved(sound))
    assert [(s["label"], s["unknown"]) for s in result["segments"]] == [("faint", False)]
    assert [w["start_s"] for w in result["windows"] if w["unknown"]] == [
        n / 2 for n in range(20, 40)
    ]
    with Client(served.address) as client:
        config = ListenConfig(encoding="pcm_f32le", sample_rate=RATE)
        messages = list(client.listen([sound.clip(-1, 1).tobytes()], config))
    assert [m.label for m in messages if isinstance(m, Change)] == ["faint"]
    assert sum(getattr(m, "unknown", False) for m in messages) == 20


def test_a_lasting_one_gets_a_flagged_segment(served):
    segments = served.result("timeline", saved(_with_a_siren(40)))["segments"]
    assert (segments[1]["label"], segments[1]["unknown"]) == ("loud", True)
    assert segments[1]["start_s"] == 25


def test_a_place(served):
    table = "pitch_sma,mfcc_sma[1]\n" + "0.5,0.5\n" * 500 + "3,3\n" * 500
    assert [s["unknown"] for s in served.result("egocentric", table)["segments"]] == [False, True]


def test_the_bundled_models_know_their_own(engine):
    assert not any(engine.scene(saved(sample(name))).unknown for name in SAMPLES)
    places = (engine.egocentric(saved(sample(name))).segments[0] for name in ("car", "music"))
    assert [place.unknown for place in places] == [False, True]
