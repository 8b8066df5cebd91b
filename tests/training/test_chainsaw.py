import numpy as np
import pytest

from earscape import ChainsawOptions
from earscape_training.recipes.chainsaw import batches
from tests.support.sounds import RATE, forest, saw
from tests.support.training import command, train


def test_the_frugal_detector_runs_on_continuous_audio(corpus, tmp_path):
    engine = train("chainsaw", corpus, tmp_path, "--arch", "frugal", "--steps", 5)
    manifest = engine.registry.get("chainsaw").manifest
    assert manifest.training["parameters"] == pytest.approx(1800, rel=0.1)
    assert (manifest.features.kind, manifest.features.frame_hop_s) == ("pcen", 0.05)
    options = ChainsawOptions(sample_rate=RATE)
    counts = [len(engine.chainsaw(forest(s), options).windows) for s in (0.1, 3, 60)]
    assert counts == [1, 1, 58]
    flags = ("--models", tmp_path / "models", "--output", tmp_path / "out", "--format", "litert")
    assert "model.fp16.tflite" in command("models", "export", "chainsaw", *flags).stdout


def test_it_fine_tunes_and_cross_validates(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_MINING_STEPS", 4)
    engine = train("chainsaw", corpus, tmp_path, "--steps", 6, "--folds", 2, "--threshold", 0.6)
    report = engine.registry.get("chainsaw").manifest.metrics["cross_validation"]
    assert "forest" in report["threshold 0.6"]["false_events_per_hour"]
    options = ChainsawOptions(sample_rate=RATE)
    saws, forests = (
        np.mean([engine.chainsaw(make(6, seed), options).probability for seed in range(50, 55)])
        for make in (saw, forest)
    )
    assert saws > forests
