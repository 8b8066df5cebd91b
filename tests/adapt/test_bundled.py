"""Adapting the bundled models, on real recordings that they were not trained on."""

import csv

import numpy as np
import pytest
import soundfile

from earscape import Engine, Options, Settings
from earscape.cli.adapt import adapt_to
from earscape.models.registry import Registry
from earscape_training.adapt.memory import read_memory
from tests.support.data import own_sound, write_files
from tests.support.needs import shared_file
from tests.support.sounds import RATE, SAMPLES, sample, saved

ADAPTABLE = [entry.name for entry in Registry().entries if entry.name != "foreground"]


@pytest.mark.parametrize("name", ADAPTABLE)
def test_a_bundled_models_memory_is_of_its_own_weights(engine, name):
    """Its logits are linear in its embeddings, by the same map as those of any other input."""
    model = engine.registry.find(name)
    manifest = model.manifest
    memory = read_memory(model)
    assert {example.label for example in memory.trained} >= set(manifest.label_names)
    embeddings = np.concatenate([example.embeddings for example in memory.trained])
    logits = np.concatenate([example.logits for example in memory.trained])
    clear = logits[:, :2].min(axis=1) > -9  # of the floor under each score
    inputs = np.c_[embeddings, np.ones(len(embeddings))]
    head = np.linalg.lstsq(inputs[clear], (logits[:, 0] - logits[:, 1])[clear], rcond=1e-3)[0]
    frames = manifest.features.extractor()(sample("music", 20))
    output = model.run(frames[: manifest.window_frames + manifest.hop_frames])
    margins = np.log(output.scores[:, 0] / output.scores[:, 1])
    assert output.embedding @ head[:-1] + head[-1] == pytest.approx(margins, abs=0.3)


def test_a_correction_holds_for_later_audio_of_real_recordings(engine, tmp_path):
    corpus = shared_file("corpus")
    labels = engine.registry.find("scene-open").manifest.label_names
    with (corpus / "clips.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if "NC" in row["licence"]]
    rows = [r for r in rows if r["split"] == "train" and r["label"] in labels]
    files = {}
    later = []
    for row in {r["group"]: r for r in rows if float(r["seconds"]) >= 17}.values():
        samples = soundfile.read(corpus / row["file"], 16 * RATE, dtype="float32")[0]
        first, second = np.split(samples, 2)
        if engine.scene(saved(first), Options(model="scene-open")).label != row["label"]:
            files[f"{row['label']}/{len(files)}.wav"] = first
            later.append((saved(second), row["label"]))
        if len(files) == 10:
            break
    adapt_to(write_files(tmp_path / "data", files), "scene-open", "mine", tmp_path / "models")
    both = Engine(Settings(models=tmp_path / "models"))
    before, after = (
        sum(both.scene(audio, Options(model=name)).label == label for audio, label in later)
        for name in ("scene-open", "mine")
    )
    assert before <= 5
    assert after >= 8
    assert both.registry.find("mine").manifest.licence.commercial_use


def test_five_examples_add_a_label(tmp_path):
    files = {f"beehive/{n}.wav": own_sound("beehive", 8, n) for n in range(5)}
    adapt_to(write_files(tmp_path / "data", files), "scene-open", "mine", tmp_path / "models")
    engine = Engine(Settings(models=tmp_path / "models"))
    options = Options(model="mine", sample_rate=RATE)
    results = [engine.scene(own_sound("beehive", 8, n), options) for n in range(10, 20)]
    assert sum(result.label == "beehive" and not result.unknown for result in results) >= 8
    assert len(results[0].scores) == 15
    for name in SAMPLES:
        parents = engine.scene(saved(sample(name)), Options(model="scene-open"))
        assert engine.scene(sample(name), options).label == parents.label
