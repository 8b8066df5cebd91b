import shutil

import numpy as np
import pytest
import tflite
from ai_edge_litert.interpreter import Interpreter

from earscape import EarscapeError, Engine, Options, Settings
from earscape.models.registry import Registry
from tests.support.sounds import RATE, sample, saved
from tests.support.training import command


def _phone_scores(path, samples):
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    waveform = np.resize(samples, source["shape"])
    interpreter.set_tensor(source["index"], waveform)
    interpreter.invoke()
    return waveform, interpreter.get_tensor(result["index"])[0]


def test_the_bundled_scene_model_in_every_form_and_back(engine, tmp_path):
    out, models = tmp_path / "out", tmp_path / "models"
    command("models", "export", "scene", "--output", out)

    content = tflite.Model.GetRootAs((out / "model.fp16.tflite").read_bytes())
    codes = map(content.OperatorCodes, range(content.OperatorCodesLength()))
    assert not any(code.CustomCode() for code in codes)
    waveform, scores = _phone_scores(out / "model.fp16.tflite", sample("wind"))
    _, windows = engine.scene_and_windows(waveform, Options(sample_rate=RATE))
    np.testing.assert_allclose(scores, windows[-1], atol=0.02)
    assert (out / "labels.txt").read_text().split()[scores.argmax()] == "wind_turbulence"

    expected = engine.scene(saved(sample("car"))).scores
    for name, tolerance in {"saved_model": 1e-3, "model.onnx": 0, "model.int8.onnx": 0.15}.items():
        command("models", "import", out / name, "--models", models, "--name", "back")
        result = Engine(Settings(models=models)).scene(saved(sample("car")), Options(model="back"))
        assert result.scores == pytest.approx(expected, abs=tolerance)
    with pytest.raises(EarscapeError, match="already exists"):
        command("models", "export", "scene", "--output", out)


@pytest.mark.parametrize(("name", "samples"), [("chainsaw", 23488), ("egocentric", 80240)])
def test_the_other_tasks_take_a_waveform_too(tmp_path, name, samples):
    command("models", "export", name, "--output", tmp_path, "--format", "litert")
    waveform, scores = _phone_scores(tmp_path / "model.fp16.tflite", sample("car"))
    assert len(waveform) == samples
    assert scores.sum() == pytest.approx(1, abs=1e-3)


def test_a_model_without_its_keras_file_says_so(tmp_path):
    models = tmp_path / "models"
    without = shutil.ignore_patterns("model.keras")
    shutil.copytree(Registry().find("scene").folder, models / "bare/1", ignore=without)
    with pytest.raises(EarscapeError, match=r"no model\.keras"):
        command("models", "export", "bare", "--models", models, "--output", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [models]
