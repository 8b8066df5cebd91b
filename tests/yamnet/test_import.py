import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from earscape import Engine, Options, Settings
from earscape.models.registry import Registry
from earscape.tasks import TASKS
from earscape_training.yamnet import importing as importer
from earscape_training.yamnet.weights import read_yamnet
from tests.support.needs import shared_file
from tests.support.server import assert_one_line_error, earscape, eventually, running_server
from tests.support.sounds import RATE, sample, saved, saw, silence, spoken


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    models = tmp_path_factory.mktemp("registry") / "new"
    done = earscape("models", "import", shared_file("yamnet/yamnet.tflite"), "--models", models)
    assert done.stdout.split() == [str(models / "yamnet/1")]
    return models


def test_yamnet_answers_with_its_521_classes(imported):
    with running_server("--models", imported) as server:
        result = server.result("scene", saved(spoken("The quick brown fox.")), model="yamnet")
        assert (result["label"], len(result["scores"])) == ("Speech", 521)
        assert result["speech_probability"] == result["confidence"]
        assert server.result("scene", saved(silence(2)), model="yamnet")["label"] == "Silence"
        assert server.result("scene", saved(sample("car")))["model"]["name"] == "scene"


def test_it_scores_as_litert_does(imported):
    interpreter = Interpreter(str(shared_file("yamnet/yamnet.tflite")))
    interpreter.allocate_tensors()
    sound = np.concatenate([sample("music"), saw(6), spoken("One, two, three, four, five, six.")])
    options = Options(model="yamnet", sample_rate=RATE)
    runs = []
    Engine(Settings(models=imported)).run(TASKS["scene"], sound, options, runs.append)
    ours = np.concatenate([run.scores for run in runs])
    theirs = []
    for start in range(0, len(sound) - 15600, 7680):
        interpreter.set_tensor(0, sound[start : start + 15600])
        interpreter.invoke()
        theirs.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0])
    theirs, ours = np.array(theirs), ours[: len(theirs)]
    sure = theirs.max(axis=1) > 0.5
    assert sure.sum() > 15
    assert (ours.argmax(axis=1) == theirs.argmax(axis=1))[sure].mean() >= 0.9
    assert abs(ours - theirs).max(axis=1).mean() < 0.1


def test_openyamnets_raw_sigmoids_add_up_to_1(tmp_path, monkeypatch):
    source = shared_file("yamnet/yamnet.tflite")
    biases = np.array([3, 2, 0], np.float32)
    tuned = replace(read_yamnet(source), head_kernel=np.zeros((3, 1024), "f4"), head_bias=biases)
    monkeypatch.setattr(importer, "read_yamnet", lambda _: tuned)
    labels = tmp_path / "ahead_ds_training.csv"
    labels.write_text("files,music,in_traffic,quiet_indoors\na.wav,1,0,0\n")
    importer.import_model(source, tmp_path, None, labels, None)
    result = Engine(Settings(models=tmp_path)).scene(saved(saw(2)), Options(model="openyamnet"))
    assert result.scores == pytest.approx(
        {"music": 0.4082, "in_traffic": 0.3775, "quiet_indoors": 0.2143}, abs=1e-4
    )


def test_onnx_with_a_manifest_and_removal(tmp_path):
    source, models = Registry().find("chainsaw").folder, tmp_path / "models"
    shutil.copy(source / "model.onnx", tmp_path / "saws.onnx")
    importing = ("models", "import", tmp_path / "saws.onnx", "--models", models)
    assert_one_line_error(earscape(*importing), "--manifest")
    manifest = json.loads((source / "manifest.json").read_text())
    del manifest["sha256"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"hop_frames": 7}))
    assert_one_line_error(earscape(*importing), "damaged")
    assert not list(models.rglob("*"))
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert [earscape(*importing).stdout[-7:-1] for _ in range(2)] == ["saws/1", "saws/2"]

    def remove(reference):
        return earscape("models", "remove", reference, "--models", models)

    assert_one_line_error(remove("saws"), "saws:2, saws:1")
    assert_one_line_error(remove("scene"), "bundled")
    assert_one_line_error(remove("../models"), "no model")
    assert (remove("saws:2").returncode, remove("saws").returncode) == (0, 0)
    assert [path.name for path in models.iterdir()] == [".versions"]  # no number is used twice


def test_without_a_folder_models_live_in_the_users_home(tmp_path):
    home, source = {"XDG_DATA_HOME": str(tmp_path)}, Registry().find("scene").folder
    with running_server(**home) as server:
        done = earscape("models", "import", source, "--name", "copy", **home)
        assert done.stdout.strip() == str(tmp_path / "earscape/models/copy/1")
        eventually(lambda: server.post("scene", saved(sample("car")), model="copy").is_success)


@pytest.mark.parametrize("length", [0, 7, 5000, 2_000_000])
def test_a_file_that_was_cut_short(tmp_path, length):
    (tmp_path / "y.tflite").write_bytes(shared_file("yamnet/yamnet.tflite").read_bytes()[:length])
    done = earscape("models", "import", tmp_path / "y.tflite", "--models", tmp_path)
    assert_one_line_error(done, "not a whole model of YAMNet's shape")
