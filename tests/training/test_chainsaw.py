import numpy as np
import pytest

from earscape import ChainsawOptions
from earscape_training.recipes.chainsaw import batches
from tests.support.data import write_files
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


def test_it_cross_validates(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_MINING_STEPS", 2)
    engine = train("chainsaw", corpus, tmp_path, "--steps", 3, "--folds", 2, "--threshold", 0.6)
    report = engine.registry.get("chainsaw").manifest.metrics["cross_validation"]
    assert "forest" in report["threshold 0.6"]["false_events_per_hour"]


def test_fine_tuning_learns_a_saw_that_the_parent_misses(engine, tmp_path):
    def electric_saw(seed):
        """Return a whine that is nothing like a two-stroke."""
        time_s = np.arange(6 * RATE) / RATE
        whine = np.sin(2 * np.pi * (1500 + 20 * seed) * time_s + 60 * np.sin(12 * time_s))
        return (0.03 * whine).astype(np.float32) + forest(6, seed)

    def score(detector, make):
        options = ChainsawOptions(sample_rate=RATE)
        return np.mean([detector.chainsaw(make(seed), options).probability for seed in (5, 6, 7)])

    files = {f"chainsaw/{n}.wav": electric_saw(n) for n in range(4)}
    files |= {f"environment/{n}.wav": forest(6, 10 + n) for n in range(4)}
    tuned = train("chainsaw", write_files(tmp_path / "data", files), tmp_path, "--steps", 25)
    assert score(engine, electric_saw) < 0.2
    assert score(tuned, electric_saw) > 0.6
    assert score(tuned, lambda seed: saw(6, seed)) > 0.6
    assert score(tuned, lambda seed: forest(6, seed)) < 0.3
