import shutil
from pathlib import Path

import numpy as np
import pytest

from earscape import EarscapeError
from earscape.models.registry import Registry
from earscape_training.loop import fitting
from earscape_training.loop.checkpoint import Checkpoint
from earscape_training.loop.fitting import Schedule
from earscape_training.loop.run import Run
from earscape_training.loop.start import Initialisation
from tests.support.data import write_files
from tests.support.sounds import sample, saved
from tests.support.training import command, train


def test_an_interrupted_run_resumes_and_a_seed_repeats(corpus, tmp_path, monkeypatch):
    save = Checkpoint.save
    flags = ("--steps", 4, "--models", tmp_path / "models")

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


def test_changed_audio_under_the_same_names_and_lengths_is_a_new_run(tmp_path):
    for first, second in (("car", "music"), ("music", "car")):
        data = write_files(tmp_path / "data", {"a/0.wav": sample(first), "b/0.wav": sample(second)})
        engine = train("scene", data, tmp_path, "--steps", 8)
        assert engine.scene(saved(sample(first))).label == "a"
        assert engine.scene(saved(sample(second))).label == "b"
    assert len(list((tmp_path / "runs").iterdir())) == 2


def test_another_teacher_under_the_same_name_is_a_new_run(tmp_path):
    teacher = tmp_path / "yamnet.tflite"
    run = Run(tmp_path, tmp_path, "scene", tmp_path / "runs", teacher=teacher)
    folders = []
    for content in (b"one", b"two", b"one"):
        teacher.write_bytes(content)
        folders.append(run.folder([]))
    assert folders[0] == folders[2] != folders[1]


@pytest.mark.parametrize("warm_start", [False, True])
def test_a_parent_changes_only_the_length_and_the_rate_of_a_schedule(tmp_path, warm_start):
    run = Run(tmp_path, tmp_path, "chainsaw", tmp_path, warm_start=warm_start)
    full = Schedule(steps=5000, peak_rate=1e-2, muon=False, distillation_weight=3)
    schedule = Initialisation.of(run, "chainsaw", lambda _: True).schedule(run, full, audio_s=60)
    assert (schedule.muon, schedule.distillation_weight) == (False, 3)
    assert (schedule == full) == warm_start


def test_a_parent_without_its_keras_file_is_refused(corpus, tmp_path):
    without = shutil.ignore_patterns("model.keras")
    shutil.copytree(Registry().find("scene").folder, tmp_path / "models/bare/1", ignore=without)
    with pytest.raises(EarscapeError, match="--init random"):
        train("scene", corpus, tmp_path, "--init", "bare")
