"""With a model for which a very loud sound is none of its labels."""

import numpy as np
import pytest

from earscape import Client, ListenConfig
from earscape.models.store import promote_model
from earscape.streaming.messages import Change
from tests.support.models import loudness_model, ward_model
from tests.support.server import earscape, running_server
from tests.support.sounds import RATE, SAMPLES, noise, sample, saved

FAINT, STRANGE = 0.001, 0.3


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    loudness_model(models, "scene", unknown_above=1)
    ward_model(models, "egocentric", unknown_above=1)
    promote_model(models, "scene:1")
    promote_model(models, "egocentric:1")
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
    assert [(s["start_s"], s["label"], s["unknown"]) for s in result["segments"]] == [
        (0, "faint", False),
        (10, "faint", True),
        (20, "faint", False),
    ]
    assert [w["start_s"] for w in result["windows"] if w["unknown"]] == [
        n / 2 for n in range(20, 40)
    ]
    with Client(served.address) as client:
        config = ListenConfig(encoding="pcm_f32le", sample_rate=RATE)
        messages = list(client.listen([sound.clip(-1, 1).tobytes()], config))
    assert [m.label for m in messages if isinstance(m, Change)] == ["faint"]
    assert sum(getattr(m, "unknown", False) for m in messages) == 20


def test_heartbeats_and_changes_say_when_the_sound_is_unknown(served):
    config = ListenConfig(encoding="pcm_f32le", sample_rate=RATE, changes_only=True, heartbeat_s=4)
    with Client(served.address) as client:
        *messages, _ = client.listen([_with_a_siren(30).clip(-1, 1).tobytes()], config)
    changes = [(m.label, m.unknown) for m in messages if isinstance(m, Change)]
    assert changes == [("faint", False), ("loud", True), ("faint", False)]
    beats = [m for m in messages if not isinstance(m, Change)]
    assert [beat.unknown for beat in beats] == [10 <= beat.offset_s < 40 for beat in beats]


def test_a_lasting_one_gets_a_flagged_segment(served):
    segments = served.result("timeline", saved(_with_a_siren(40)))["segments"]
    assert (segments[2]["label"], segments[2]["unknown"]) == ("loud", True)
    assert segments[2]["start_s"] == 25


@pytest.mark.parametrize("seconds", [3, 10, 40])
@pytest.mark.parametrize("aggregation", ["steady", "none", "moving_average"])
def test_its_time_is_no_scene(served, seconds, aggregation):
    sound = saved(_with_a_siren(seconds))
    summary = served.result("timeline", sound, aggregation=aggregation)["summary"]
    assert summary["unknown_s"] == pytest.approx(seconds, abs=0.5)
    assert sum(summary["seconds_by_label"].values()) == pytest.approx(20, abs=0.5)


def test_a_stream_and_the_metrics_count_it_apart(served):
    before = served.metric("earscape_predictions_total", label="loud")
    assert served.result("scene", saved(noise(2, level=STRANGE)))["unknown"]
    assert served.metric("earscape_predictions_total", label="loud") == before
    assert served.metric("earscape_predictions_total", label="unknown") >= 1
    with Client(served.address) as client:
        config = ListenConfig(encoding="pcm_f32le", sample_rate=RATE)
        *_, summary = client.listen([_with_a_siren(10).clip(-1, 1).tobytes()], config)
    assert (summary.seconds_by_label, summary.unknown_s) == ({"faint": 20}, 10)


@pytest.mark.parametrize("form", ["table", "csv", "raven", "audacity"])
@pytest.mark.parametrize("task", ["scene", "timeline"])
def test_it_is_exported_as_unknown(tmp_path, task, form):
    loudness_model(tmp_path, "scene", unknown_above=1)
    promote_model(tmp_path, "scene:1")
    siren = saved(noise(30, level=STRANGE))
    done = earscape(task, "-", "--format", form, "--models", tmp_path, stdin=siren)
    assert "unknown" in done.stdout.splitlines()[-1]
    assert "loud" not in done.stdout


def test_a_prompt_in_a_long_siren_is_not_given_the_scene_before_it(tmp_path):
    loudness_model(tmp_path, "scene", unknown_above=1)
    promote_model(tmp_path, "scene:1")
    (tmp_path / "a.wav").write_bytes(saved(_with_a_siren(10)))
    (tmp_path / "prompts.csv").write_text("time_s\n12\n20\n")
    flags = ["--at", tmp_path / "prompts.csv", "--before", "12", "--format", "csv"]
    done = earscape("timeline", tmp_path / "a.wav", *flags, "--models", tmp_path)
    assert [row.split(",")[1] for row in done.stdout.split()] == ["scene", "faint", "unknown"]


def test_a_place(served):
    table = "pitch_sma,mfcc_sma[1]\n" + "0.5,0.5\n" * 500 + "3,3\n" * 500
    result = served.result("egocentric", table, step_s=5)
    assert [s["unknown"] for s in result["segments"]] == [False, True]
    summary = result["summary"]
    assert summary["seconds_by_label"] == {"bedside": 5}
    assert (summary["unknown_s"], summary["steps"]) == (5, 1)


def test_the_bundled_models_know_their_own(engine):
    assert not any(engine.scene(saved(sample(name))).unknown for name in SAMPLES)
    assert not engine.egocentric(saved(sample("car"))).segments[0].unknown


def test_a_synthesised_tune_is_no_place(engine):
    assert engine.egocentric(saved(sample("music"))).segments[0].unknown
