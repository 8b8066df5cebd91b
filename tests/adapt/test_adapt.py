import json
import shutil

import numpy as np
import pytest

from earscape import ChainsawOptions, EarscapeError, Engine, Options, Settings
from earscape.cli.adapt import adapt_to
from earscape.models.model import Model
from earscape_training.adapt import fitting
from earscape_training.adapt.correction import logits_of, outputs_of, read_correction
from earscape_training.adapt.graph import without_correction
from tests.adapt.tones import HIGH_HZ, LOW_HZ, MIDDLE_HZ, TOP_HZ, tone, tones
from tests.support.data import write_files
from tests.support.models import loudness_model
from tests.support.server import assert_one_line_error, earscape, running_server
from tests.support.sounds import RATE, saved, silence


@pytest.fixture
def models(parents, tmp_path):
    return shutil.copytree(parents, tmp_path / "models")


@pytest.fixture
def adapt(models, tmp_path):
    def run(files, parent="scene-pitch", name="mine"):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        return adapt_to(write_files(tmp_path / "data", files), parent, name, models)

    return run


def scenes(models, *pitches_hz, model="mine"):
    engine = Engine(Settings(models=models))
    options = Options(model=model, sample_rate=RATE)
    results = (engine.scene(tone(hz, 99), options) for hz in pitches_hz)
    return ["unknown" if result.unknown else result.label for result in results]


def saws(models, *pitches_hz):
    engine = Engine(Settings(models=models))
    options = ChainsawOptions(model="mine", sample_rate=RATE)
    return [engine.chainsaw(tone(hz, 99), options).detected for hz in pitches_hz]


def test_the_command_corrects_a_mistake_and_keeps_the_rest(models, tmp_path):
    data = write_files(tmp_path / "data", tones("Whistle", MIDDLE_HZ, 3))
    flags = ("--model", "scene-pitch", "--name", "mine", "--models", models)
    done = earscape("adapt", data, *flags, PYTHONPROFILEIMPORTTIME="1")
    assert "Wrote mine:1." in done.stderr
    assert "tensorflow" not in done.stderr
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "your examples, held out by group 3 0.000 1.000" in lines
    assert "what it knew unknown 60 1.000 1.000" in lines
    pitches_hz = (LOW_HZ, MIDDLE_HZ, HIGH_HZ, TOP_HZ)
    assert scenes(models, *pitches_hz, model="scene-pitch") == ["Hum", "Hum", "whistle", "unknown"]
    assert scenes(models, *pitches_hz) == ["Hum", "whistle", "whistle", "unknown"]
    with running_server("--models", models) as server:
        assert server.result("scene", saved(tone(MIDDLE_HZ, 7)), model="mine")["label"] == "whistle"
    manifest = json.loads((models / "mine/1/manifest.json").read_text())
    assert manifest["licence"] == {"commercial_use": False, "notice": "For research."}
    assert (models / "mine/1/credits.csv").read_text() == "credit\nUs\n"


def test_a_new_label_needs_five_examples(adapt, models):
    with pytest.raises(EarscapeError, match=r"it has 4\. Did you mean 'whistle'"):
        adapt(tones("whisle", MIDDLE_HZ, 4))
    assert adapt(tones("kettle", MIDDLE_HZ, 5)).new_labels == ["kettle"]
    assert scenes(models, LOW_HZ, MIDDLE_HZ, HIGH_HZ) == ["Hum", "kettle", "whistle"]


def test_a_version_with_a_new_label_says_how_to_promote_it(adapt, models, tmp_path):
    adapt(tones("hum", 1700, 2))
    kettles = write_files(tmp_path / "kettles", tones("kettle", MIDDLE_HZ, 5))
    done = earscape("adapt", kettles, "--model", "mine", "--name", "mine", "--models", models)
    assert "earscape models promote mine:2" in done.stderr


def test_a_sound_can_be_taught_as_unknown(adapt, models):
    adapt(tones("unknown", MIDDLE_HZ, 2))
    assert scenes(models, LOW_HZ, MIDDLE_HZ) == ["Hum", "unknown"]


def test_adapting_again_keeps_earlier_corrections_and_can_change_them(adapt, models):
    kettles = tones("kettle", MIDDLE_HZ, 5)
    adapt(kettles)
    again = adapt(kettles | tones("hum", 1700, 2), "mine")
    assert (again.parent, again.model) == ("mine:1", "mine:2")
    assert [(r.count, r.after) for r in again.rows if r.on == "earlier corrections"] == [(5, 1)]
    assert scenes(models, MIDDLE_HZ, 1700, HIGH_HZ) == ["kettle", "Hum", "whistle"]
    with pytest.raises(EarscapeError, match="taught all of these"):
        adapt(kettles, "mine")
    adapt(tones("whistle", MIDDLE_HZ, 5), "mine")
    assert scenes(models, MIDDLE_HZ, 1700) == ["whistle", "Hum"]
    first, last = (
        without_correction((models / name / "model.onnx").read_bytes())
        for name in ("mine/1", "mine/3")
    )
    assert first == last


def test_false_alarms_alone_from_a_label_track(adapt, models):
    night = np.concatenate([silence(3), tone(MIDDLE_HZ, 1), tone(LOW_HZ), tone(MIDDLE_HZ, 2)])
    result = adapt({"a.wav": night, "a.txt": b"3\t7\tfrog\n11\t15\tfrog\n"}, "chainsaw-pitch")
    assert (result.new_labels, result.rows[1].after) == ([], 1)
    assert "within their one group" in result.rows[1].on
    assert saws(models, LOW_HZ, MIDDLE_HZ, HIGH_HZ) == [True, False, False]


def test_a_misspelt_saw_is_not_taught_as_a_false_alarm(adapt):
    with pytest.raises(EarscapeError, match="meant to be 'chainsaw'"):
        adapt(tones("chainsaws", LOW_HZ, 1), "chainsaw-pitch")


@pytest.mark.parametrize(
    ("parent", "label"), [("scene-pitch", "whistle"), ("chainsaw-pitch", "environment")]
)
def test_nothing_is_written_if_it_would_forget(models, tmp_path, parent, label):
    files = {f"{label}/{n}.wav": tone(LOW_HZ, n, spread=0.15) for n in range(12)}
    flags = ("--model", parent, "--name", "mine", "--models", models, "--format", "json")
    done = earscape("adapt", write_files(tmp_path / "data", files), *flags)
    assert (done.returncode, json.loads(done.stdout)["model"]) == (1, None)
    assert "Nothing was written." in done.stderr
    assert not (models / "mine").exists()


def test_the_test_split_and_silence_are_not_learned_from(adapt):
    files = tones("test/whistle", MIDDLE_HZ, 2) | {"train/whistle/dead.wav": silence(3)}
    with pytest.raises(EarscapeError, match="no labelled examples"):
        adapt(files)


def test_a_model_with_no_memory_or_a_damaged_one_is_named(models, tmp_path):
    data = write_files(tmp_path / "data", tones("whistle", MIDDLE_HZ, 1))
    loudness_model(models)
    (models / "scene-pitch/1/memory.npz").write_bytes(b"PK")
    for parent, words in (("loudness", "cannot be adapted"), ("scene-pitch", "is damaged")):
        flags = ("--model", parent, "--name", "mine", "--models", models)
        assert_one_line_error(earscape("adapt", data, *flags), words)


@pytest.mark.parametrize("task", ["scene", "chainsaw"])
def test_the_graph_gives_what_the_comparison_counted(adapt, models, task):
    adapt(tones("kettle", MIDDLE_HZ, 5), f"{task}-pitch")
    parent = Model(models / f"{task}-pitch/1")
    frames = np.random.default_rng(0).normal(0, 6, (20, 64)).repeat(48, axis=0).astype("f4")
    before = parent.run(frames)
    unknown = np.zeros(20, "f4") if before.unknown is None else before.unknown
    logits = logits_of(before.scores, unknown)
    expected = outputs_of(read_correction(models / "mine/1").apply(before.embedding, logits))
    after = Model(models / "mine/1").run(frames)
    np.testing.assert_allclose(after.scores, expected[0], atol=1e-3)
    np.testing.assert_allclose(after.unknown, expected[1], atol=1e-3)
    np.testing.assert_array_equal(after.embedding, before.embedding)


def test_the_losses_slopes_are_their_derivatives():
    rng = np.random.default_rng(0)
    rows = fitting._Rows(None, rng.normal(size=(12, 4)), np.arange(12) % 4, rng.random(12))
    moves, step = rng.normal(size=(2, 12, 4))
    slack = np.array([0, 0, 0.3])
    for loss in (fitting._cross_entropy, lambda *given: fitting._lost_margins(*given, slack, 2)):
        rise = loss(rows, moves + 1e-6 * step)[0] - loss(rows, moves - 1e-6 * step)[0]
        assert rise / 2e-6 == pytest.approx((loss(rows, moves)[1] * step).sum(), rel=1e-4)
