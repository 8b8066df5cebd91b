"""Exporting an adapted model, and fine-tuning that forgets nothing."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from earscape import ChainsawOptions, Engine, Options, Settings
from earscape.cli.adapt import adapt_to
from tests.support.data import own_sound, write_files
from tests.support.sounds import RATE, sample, saw
from tests.support.training import command


def hives(label):
    return {f"{label}/{n}.wav": own_sound("beehive", 8, n) for n in range(5)}


def test_every_exported_form_has_the_new_label(tmp_path):
    models = tmp_path / "models"
    adapt_to(write_files(tmp_path / "data", hives("beehive")), "scene-open", "mine", models)
    done = command("models", "export", "mine", "--models", models, "--output", tmp_path / "out")
    forms = {line.split()[0] for line in done.stdout.splitlines()}  # each checked against Keras
    assert forms >= {"saved_model", "model.onnx", "model.int8.onnx", "model.fp16.tflite"}
    phone = Interpreter(str(tmp_path / "out/model.fp16.tflite"))
    phone.allocate_tensors()
    length = phone.get_input_details()[0]["shape"][0]
    phone.set_tensor(0, own_sound("beehive", 8, 0)[:length])
    phone.invoke()
    scores = phone.get_tensor(phone.get_output_details()[0]["index"])[0]
    assert (tmp_path / "out/labels.txt").read_text().split()[scores.argmax()] == "beehive"


@pytest.fixture
def train(tmp_path):
    def run(task, files):
        data = write_files(tmp_path / "data", files)
        folders = ("--models", tmp_path / "models", "--runs", tmp_path / "runs")
        done = command("train", task, data, "--init", f"{task}-open", "--name", "mine", *folders)
        assert "what it knew" in done.stderr
        return Engine(Settings(models=tmp_path / "models"))

    return run


def test_fine_tuning_keeps_the_labels_that_the_data_lacks(train):
    engine = train("scene", hives("beehive") | {"music/a.wav": sample("music")})
    options = Options(model="mine", sample_rate=RATE)
    assert engine.scene(own_sound("beehive", 8, 9), options).label == "beehive"
    before = engine.scene(sample("wind"), Options(model="scene-open", sample_rate=RATE))
    after = engine.scene(sample("wind"), options)
    assert (after.label, list(after.scores)[:-1]) == (before.label, list(before.scores))


def test_fine_tuning_on_false_alarms_alone_keeps_the_saws(train):
    engine = train("chainsaw", hives("environment"))
    before, after = (
        np.mean([engine.chainsaw(saw(6, seed), options).detected for seed in range(10)])
        for options in (
            ChainsawOptions(model=name, sample_rate=RATE) for name in ("chainsaw-open", "mine")
        )
    )
    assert after == before > 0.5
