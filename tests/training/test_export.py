import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
import tflite
from ai_edge_litert.interpreter import Interpreter

from earscape import EarscapeError, Engine, Options, Settings, TimelineOptions
from earscape.models.model import open_session
from earscape.models.registry import Registry
from tests.support.needs import network_namespaces, program
from tests.support.sounds import RATE, sample, saved
from tests.support.training import command
from tests.training.ported_programs import ported_programs

# Later releases report their use to Google. It needs an older flatbuffers than TensorFlow does.
MEDIAPIPE = "mediapipe==0.10.31"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "out"
    command("models", "export", "scene", "--output", folder)
    return folder


def _phone_scores(path, samples):
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    (source,) = interpreter.get_input_details()
    waveform = np.resize(samples, source["shape"])
    interpreter.set_tensor(source["index"], waveform)
    interpreter.invoke()
    return waveform, interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0]


def _vectors(folder):
    audio, _ = soundfile.read(folder / "vectors/audio.wav", dtype="float32")
    return audio, json.loads((folder / "vectors/windows.json").read_text())


def _assert_litert_meets_its_vectors(folder):
    audio, windows = _vectors(folder)
    run = Interpreter(str(folder / "model.fp16.tflite")).get_signature_runner()
    (length,) = run.get_input_details()["waveform"]["shape"]
    whole = [window for window in windows if window["end_sample"] >= length]
    assert len(whole) > 5
    for window in whole:
        outputs = run(waveform=audio[window["end_sample"] - length : window["end_sample"]])
        for name, values in outputs.items():
            np.testing.assert_allclose(values[0], window[name], atol=0.02)


def test_the_bundled_scene_model_in_every_form_and_back(engine, out, tmp_path):
    models = tmp_path / "models"
    for name in ("model.fp16.tflite", "stream.fp16.tflite"):
        content = tflite.Model.GetRootAs((out / name).read_bytes())
        codes = map(content.OperatorCodes, range(content.OperatorCodesLength()))
        assert not any(code.CustomCode() for code in codes)
    waveform, scores = _phone_scores(out / "model.fp16.tflite", sample("wind"))
    windows = engine.timeline(waveform, TimelineOptions(sample_rate=RATE, scores=True)).windows
    np.testing.assert_allclose(scores, list(windows[-1].scores.values()), atol=0.02)
    assert (out / "labels.txt").read_text().split()[scores.argmax()] == "wind_turbulence"

    expected = engine.scene(saved(sample("car"))).scores
    for name, tolerance in {"saved_model": 1e-3, "model.onnx": 0, "model.int8.onnx": 0.15}.items():
        command("models", "import", out / name, "--models", models, "--name", "back")
        result = Engine(Settings(models=models)).scene(saved(sample("car")), Options(model="back"))
        assert result.scores == pytest.approx(expected, abs=tolerance)
    with pytest.raises(EarscapeError, match="already exists"):
        command("models", "export", "scene", "--output", out)


def test_mediapipe_loads_it_and_sends_nothing(out, tmp_path):
    isolated = network_namespaces()
    install = [sys.executable, "-m", "uv", "pip", "install", "--target", tmp_path / "packages"]
    subprocess.run([*install, "--python", sys.executable, "--quiet", MEDIAPIPE], check=True)
    waveform, scores = _phone_scores(out / "model.fp16.tflite", sample("wind"))
    for rate, tolerance in ((RATE, 1e-3), (48000, 0.05)):
        np.save(tmp_path / "samples.npy", soxr.resample(waveform, RATE, rate))
        traced = [program("strace"), "-f", "-e", "trace=socket", "-o", tmp_path / "calls"]
        app = [sys.executable, "-PS", Path(__file__).with_name("mediapipe_app.py")]
        done = subprocess.run(
            [*isolated, *traced, *app, out / "model.fp16.tflite", "samples.npy", str(rate)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": "packages"},
            stdout=subprocess.PIPE,
            check=True,
        )
        heads = json.loads(done.stdout)
        expected = dict(zip((out / "labels.txt").read_text().split(), scores, strict=True))
        assert heads["scores"] == pytest.approx(expected, abs=tolerance)
        assert 0 <= heads["unknown"]["unknown"] < 0.5
        assert "AF_INET" not in (tmp_path / "calls").read_text()


def test_the_vectors_are_the_services_answers(engine, out):
    _, windows = _vectors(out)
    served = engine.timeline(out / "vectors/audio.wav", TimelineOptions(scores=True)).windows
    for ours, theirs in zip(windows, served, strict=True):
        assert (ours["label"], ours["program"]) == (theirs.label, theirs.program)
        assert ours["scores"] == pytest.approx(list(theirs.scores.values()), abs=1e-4)
    _assert_litert_meets_its_vectors(out)


@pytest.mark.parametrize(
    ("name", "tolerance"), [("stream.fp16.tflite", 0.02), ("stream.onnx", 1e-3)]
)
def test_a_streaming_file_meets_its_vectors(out, name, tolerance):
    if name.endswith(".onnx"):
        session = open_session((out / name).read_bytes())
        names = [output.name for output in session.get_outputs()]
        shapes = {given.name: given.shape for given in session.get_inputs()}

        def run(**inputs):
            return dict(zip(names, session.run(names, inputs), strict=True))
    else:
        run = Interpreter(str(out / name)).get_signature_runner()
        shapes = {name: given["shape"] for name, given in run.get_input_details().items()}
    assert list(shapes["waveform"]) == [0.48 * RATE]
    audio, windows = _vectors(out)
    state = np.zeros(shapes["state"], np.float32)
    for hop, window in zip(audio[80:].reshape(-1, 7680), [None, *windows], strict=True):
        outputs = run(waveform=hop, state=state)
        state = outputs.pop("next_state")
        assert {"scores", "unknown"} <= outputs.keys()
        for head, values in outputs.items() if window else ():
            scale = 30 if head == "snr_db" else 1
            np.testing.assert_allclose(values[0], window[head], atol=scale * tolerance)


def test_a_port_of_the_manuals_steps_meets_the_program_vectors(out):
    manifest = json.loads((out / "manifest.json").read_text())
    vectors = json.loads((out / "vectors/programs.json").read_text())
    programs = [window["program"] for window in vectors["windows"]]
    assert list(ported_programs(manifest, vectors["rule"], vectors["windows"])) == programs
    assert set(programs) == {label["program"] for label in manifest["labels"]}
    for change in (
        {"hold_s": 0},
        {"quiet_dba": 0},
        {"slow_evidence": 999},
        {"attack": vectors["rule"]["evidence"] + 1},
    ):
        other = ported_programs(manifest, vectors["rule"] | change, vectors["windows"])
        assert list(other) != programs, f"The vectors would let {change} pass."


@pytest.mark.parametrize(("name", "samples"), [("chainsaw", 23488), ("egocentric", 80240)])
def test_the_other_tasks_take_a_waveform_too(tmp_path, name, samples):
    command("models", "export", name, "--output", tmp_path, "--format", "litert")
    waveform, scores = _phone_scores(tmp_path / "model.fp16.tflite", sample("car"))
    assert len(waveform) == samples
    assert scores.sum() == pytest.approx(1, abs=1e-3)
    _assert_litert_meets_its_vectors(tmp_path)


def test_a_model_without_its_keras_file_says_so(tmp_path):
    models = tmp_path / "models"
    without = shutil.ignore_patterns("model.keras")
    shutil.copytree(Registry().find("scene").folder, models / "bare/1", ignore=without)
    with pytest.raises(EarscapeError, match=r"no model\.keras"):
        command("models", "export", "bare", "--models", models, "--output", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [models]
