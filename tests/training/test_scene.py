import numpy as np
import pytest
import tensorflow as tf

from earscape import EarscapeError, Options
from earscape.features.logmel import LogMelSettings, log_mel
from earscape_training import fitting
from earscape_training.scene.network import HISTORY_SHAPE
from tests.support.needs import shared_file
from tests.support.sounds import RATE, sample
from tests.support.training import train


def test_it_writes_a_model_that_the_service_serves(corpus, tmp_path):
    engine = train("scene", corpus, tmp_path, "--steps", 3)
    result = engine.scene(sample("wind"), Options(sample_rate=RATE))
    assert (result.model.version, len(result.scores)) == ("2", 14)  # after the bundled one

    model = engine.registry.get("scene")
    assert model.manifest.licence.commercial_use is False
    assert "has not been measured" in (tmp_path / "models/scene/2/README.md").read_text()
    assert [path.name for path in (tmp_path / "models/scene").iterdir()] == ["2"]

    frames = log_mel(sample("wind"), LogMelSettings())[:480]
    (saved_model,) = (tmp_path / "runs").glob("*/saved_model")
    loaded = tf.saved_model.load(saved_model)
    outputs = loaded.serve(frames, np.zeros(HISTORY_SHAPE, np.float32))
    np.testing.assert_allclose(model.run(frames)[0], outputs["scores"], atol=1e-4)


def test_an_interrupted_run_resumes(corpus, tmp_path, monkeypatch):
    said = []

    def interrupt_once(message):
        said.append(message)
        if message.startswith("Step 4") and len([m for m in said if "Step 4" in m]) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "_CHECKPOINT_STEPS", 2)
    monkeypatch.setattr(fitting.console, "print", interrupt_once)
    train("foreground", corpus, tmp_path, "--steps", 6)
    assert not list((tmp_path / "models").iterdir())
    train("foreground", corpus, tmp_path, "--steps", 6)
    assert "Resuming from step 2." in said
    assert (tmp_path / "models/foreground/2/model.onnx").exists()


def test_missing_labels_are_named(corpus, tmp_path):
    (tmp_path / "clips.csv").write_text(f"file,label\n{corpus / '0.wav'},music\n")
    with pytest.raises(EarscapeError, match="in_traffic"):
        train("scene", tmp_path, tmp_path)


def test_it_trains_with_a_teacher(corpus, tmp_path):
    yamnet = shared_file("yamnet/yamnet.tflite")
    engine = train("scene", corpus, tmp_path, "--steps", 2, "--teacher", yamnet)
    assert engine.registry.get("scene").manifest.training["teacher"] == "YAMNet"
    with pytest.raises(EarscapeError, match="is not Google's"):
        train("scene", corpus, tmp_path, "--teacher", corpus / "0.wav")
