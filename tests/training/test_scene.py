from pathlib import Path

import numpy as np
import onnx
import pytest
import tensorflow as tf

from earscape import EarscapeError, Options
from earscape.features.logmel import LogMelSettings, log_mel
from earscape_training.data.reading import read_corpus
from earscape_training.loop import fitting
from earscape_training.loop.checkpoint import Checkpoint
from earscape_training.loop.run import Run
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.scene.accurate import BOTH_FEATURES
from earscape_training.recipes.scene.batches import batches
from earscape_training.recipes.scene.mixing import MixedScenes
from earscape_training.recipes.scene.network import FEATURES, HISTORY_SHAPE
from tests.support.data import write_files
from tests.support.needs import shared_file
from tests.support.sounds import RATE, SAMPLES, sample, saved
from tests.support.training import command, train


def test_it_writes_a_model_that_the_service_serves(corpus, tmp_path):
    flags = ("--init", "random", "--teacher", shared_file("yamnet/yamnet.tflite"))
    engine = train("scene", corpus, tmp_path, "--steps", 3, *flags)
    result = engine.scene(sample("wind"), Options(sample_rate=RATE))
    assert (result.model.version, len(result.scores)) == ("2", 14)  # after the bundled ones

    model = engine.registry.get("scene")
    assert model.manifest.licence.commercial_use is False
    assert model.manifest.training["teacher"] == "YAMNet"
    assert "has not been measured" in (tmp_path / "models/scene/2/README.md").read_text()
    assert [path.name for path in (tmp_path / "models/scene").iterdir()] == ["2"]

    frames = log_mel(sample("wind"), model.manifest.features)[:240]
    (saved_model,) = (tmp_path / "runs").glob("*/saved_model")
    loaded = tf.saved_model.load(saved_model)
    outputs = loaded.serve(frames, np.zeros(HISTORY_SHAPE, np.float32))
    np.testing.assert_allclose(model.run(frames)[0], outputs["scores"], atol=1e-4)


def test_the_judge_labels_blends_and_softens_labels(corpus, tmp_path):
    recordings = read_corpus(Run(corpus, tmp_path, "scene", tmp_path))
    scenes = MixedScenes(recordings, Teacher(shared_file("yamnet/yamnet.tflite"), recordings))
    rng, names = np.random.default_rng(0), [label.name for label in scenes.labels]
    mixtures = [scenes.make(rng) for _ in range(150)]
    assert any(m.label is None and m.target(14).sum() > 0.2 for m in mixtures)
    for mixture in (m for m in mixtures if m.label is not None):
        assert mixture.target(14).argmax() == mixture.label
    for name in ("music", "speech_in_music"):
        examples = (scenes.labelled(rng, names.index(name)) for _ in range(20))
        beliefs = [example.belief for example in examples if example.belief is not None]
        assert names[np.mean(beliefs, axis=0).argmax()] == name

    _, targets, weights = next(batches(rng, scenes, FEATURES))
    np.testing.assert_allclose(targets["logits"].sum(axis=-1)[weights["logits"] > 0], 1, rtol=1e-5)


def test_an_interrupted_run_resumes_and_a_seed_repeats(corpus, tmp_path, monkeypatch):
    save, flags = Checkpoint.save, ("--steps", 4, "--models", tmp_path / "models")

    def die_at_the_end(checkpoint, step):
        if step == 4:
            raise MemoryError
        save(checkpoint, step=step)

    monkeypatch.setattr(fitting, "_CHECKPOINT_STEPS", 2)
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "save", die_at_the_end)
        for runs in ("runs", "twin"):
            with pytest.raises(MemoryError):
                command("train", "foreground", corpus, *flags, "--runs", tmp_path / runs)
    assert not list((tmp_path / "models").iterdir())
    one, twin = (np.load(path) for path in tmp_path.glob("*/*/checkpoint.npz"))
    assert all(np.array_equal(one[name], twin[name]) for name in one)
    done = command("train", "foreground", corpus, *flags, "--runs", tmp_path / "runs")
    assert "Resuming from step 2." in done.stderr
    assert Path(done.stdout.strip(), "model.onnx").exists()


def test_it_starts_from_the_bundled_model_and_cross_validates(tmp_path):
    sounds = {f"{label}/{n}.wav": sample(name) for name, label in SAMPLES.items() for n in range(2)}
    engine = train(
        "scene", write_files(tmp_path / "data", sounds), tmp_path, "--steps", 1, "--folds", 2
    )
    manifest = engine.registry.get("scene").manifest
    assert manifest.metrics["cross_validation"]["accuracy_by_fold"] == [1, 1]
    assert engine.scene(saved(sample("wind"))).program == "wind_reduction"


def test_every_bad_file_is_named_before_training(tmp_path):
    files = {"a/empty.wav": b"", "a/good.wav": sample("car"), "b/text.mp3": b"not audio at all"}
    with pytest.raises(EarscapeError, match=r"(?s)2 of the files.*a/empty.wav.*b/text.mp3"):
        train("scene", write_files(tmp_path / "data", files), tmp_path)
    assert not list((tmp_path / "runs").iterdir())


def test_a_model_with_yamnets_bands_keeps_them(tmp_path):
    sounds = {f"{label}/0.wav": sample(name) for name, label in SAMPLES.items()}
    data = write_files(tmp_path / "data", sounds)
    engine = train("scene", data, tmp_path, "--steps", 1, "--init", "scene:1.2")
    assert engine.registry.get("scene").manifest.features.low_hz == 125
    for name, label in SAMPLES.items():
        assert engine.scene(saved(sample(name))).label == label


def test_one_front_end_serves_yamnet_and_the_scene_network():
    both = log_mel(sample("music"), BOTH_FEATURES)
    np.testing.assert_allclose(both[::2, :64], log_mel(sample("music"), FEATURES), atol=1e-3)
    np.testing.assert_allclose(both[:, -64:], log_mel(sample("music"), LogMelSettings()), atol=1e-3)


@pytest.mark.parametrize("parent", ["scene", "scene:1.2"])
def test_a_head_on_yamnet(corpus, tmp_path, parent):
    flags = ("--steps", 1, "--init", parent, "--yamnet", shared_file("yamnet/yamnet.tflite"))
    engine, clip = train("scene-accurate", corpus, tmp_path, *flags), saved(sample("car")[:15600])
    assert engine.scene(saved(sample("music")), Options(model="scene-accurate")).label == "music"
    # The heads have learned next to nothing, so the scores are the parent's, only flatter.
    joined, alone = (
        np.log(list(engine.scene(clip, Options(model=name)).scores.values()))
        for name in ("scene-accurate", parent)
    )
    assert np.corrcoef(joined, alone)[0, 1] > 0.995
    (head,) = (tmp_path / "runs").glob("*/model.onnx")
    kinds = {weights.data_type for weights in onnx.load(head).graph.initializer}
    assert onnx.TensorProto.INT8 not in kinds  # none of its weights
