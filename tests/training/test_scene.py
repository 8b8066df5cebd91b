import numpy as np
import pytest
import tensorflow as tf

from earscape import EarscapeError, Options
from earscape.features.logmel import LogMelSettings, log_mel
from earscape_training.recipes.scene import network
from tests.support.data import SOURCES, own_folders, own_sound, write_files
from tests.support.needs import shared_file
from tests.support.sounds import RATE, SAMPLES, sample, saved
from tests.support.training import train


def test_it_writes_a_model_that_the_service_serves(corpus, tmp_path):
    flags = ("--init", "random", "--teacher", shared_file("yamnet/yamnet.tflite"))
    engine = train("scene", corpus, tmp_path, "--steps", 3, *flags)
    result = engine.scene(sample("wind"), Options(sample_rate=RATE))
    assert len(result.scores) == 14

    model = engine.registry.get("scene")
    assert list((tmp_path / "models/scene").iterdir()) == [model.folder]
    assert model.manifest.licence.commercial_use is False
    assert model.manifest.training["teacher"] == "YAMNet"
    assert "has not been measured" in (model.folder / "README.md").read_text()

    frames = log_mel(sample("wind"), model.manifest.features)[:240]
    (saved_model,) = (tmp_path / "runs").glob("*/saved_model")
    loaded = tf.saved_model.load(saved_model)
    outputs = loaded.serve(frames, np.zeros(network.build().input["history"].shape[1:], "f4"))
    np.testing.assert_allclose(model.run(frames).scores, outputs["scores"], atol=1e-4)
    assert set(outputs) == {"scores", "unknown", "snr_db", "embedding", "next_history"}


def test_fine_tuning_learns_new_labels_and_cross_validates(tmp_path):
    data = own_folders(tmp_path / "data", files=6, seconds=5)
    engine = train("scene", data, tmp_path, "--steps", 30, "--folds", 2)
    # A new label's weights start at 0, so without learning every score would be a third.
    assert engine.registry.get("scene").manifest.metrics["cross_validation"]["accuracy"] > 0.75
    for label in SOURCES:
        results = [engine.scene(saved(own_sound(label, 5, seed))) for seed in range(50, 55)]
        assert np.median([result.scores[label] for result in results]) > 0.5


def test_fine_tuning_overrules_the_parent(tmp_path):
    swapped = {"in_vehicle/0.wav": sample("wind"), "wind_turbulence/0.wav": sample("car")}
    engine = train("scene", write_files(tmp_path / "data", swapped), tmp_path, "--steps", 40)
    assert engine.scene(saved(sample("wind"))).label == "in_vehicle"
    assert engine.scene(saved(sample("car"))).program == "wind_reduction"


def test_every_bad_file_is_named_before_training(tmp_path):
    files = {"a/empty.wav": b"", "a/good.wav": sample("car"), "b/text.mp3": b"not audio at all"}
    with pytest.raises(EarscapeError, match=r"(?s)2 of the files.*a/empty.wav.*b/text.mp3"):
        train("scene", write_files(tmp_path / "data", files), tmp_path)
    assert not list((tmp_path / "runs").iterdir())


def test_a_parent_with_other_bands_keeps_them(tmp_path, monkeypatch):
    sounds = {f"{label}/0.wav": sample(name) for name, label in SAMPLES.items()}
    data = write_files(tmp_path / "data", sounds)
    old_features = LogMelSettings(hop_samples=320)
    with monkeypatch.context() as patch:
        patch.setattr(network, "FEATURES", old_features)
        train("scene", data, tmp_path, "--steps", 1, "--init", "random", "--name", "old")
    engine = train("scene", data, tmp_path, "--steps", 1, "--init", "old")
    assert engine.registry.get("scene").manifest.features == old_features
