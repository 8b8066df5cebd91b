from dataclasses import replace

import numpy as np
import pytest

from earscape_training.augment.levels import LOUDEST_QUIET_DBFS
from earscape_training.augment.microphones import Microphones
from earscape_training.data.reading import read_corpus
from earscape_training.data.scenes import QUIET, SCENES
from earscape_training.loop.run import Run
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.scene.batches import SceneBatches
from earscape_training.recipes.scene.mixing import MixedScenes
from earscape_training.recipes.scene.mixture import Speech
from earscape_training.recipes.scene.network import FEATURES
from earscape_training.recipes.scene.sounds import SoundCaches
from tests.support.needs import shared_file

NAMES = [scene.name for scene in SCENES]
MICROPHONES = Microphones(FEATURES)


@pytest.fixture(scope="module")
def mixtures(corpus, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("runs")
    recordings = read_corpus(Run(corpus, scratch, "scene", scratch))
    teacher = Teacher(shared_file("yamnet/yamnet.tflite"), recordings)
    scenes = MixedScenes(recordings, SoundCaches(MICROPHONES, teacher))
    rng = np.random.default_rng(0)
    return [scenes.make(rng) for _ in range(500)]


def _batch(make):
    return next(SceneBatches(make, len(NAMES), MICROPHONES, (6, 1))(np.random.default_rng(0)))


def test_the_probe_labels_blends_and_softens_labels(mixtures):
    assert any(m.label is None and m.target(14).sum() > 0.2 for m in mixtures)
    for mixture in (m for m in mixtures if m.label is not None):
        assert mixture.target(14).argmax() == mixture.label
    for name in ("music", "speech_in_music"):
        theirs = [m.soft_labels for m in mixtures if m.label == NAMES.index(name)]
        assert NAMES[np.mean([s for s in theirs if s is not None], axis=0).argmax()] == name


def test_nothing_loud_is_taught_as_quiet(mixtures):
    loud = [m for m in mixtures if m.level_dbfs > LOUDEST_QUIET_DBFS]
    assert len(loud) > 100
    assert max(m.target(14)[NAMES.index(QUIET)] for m in loud) < 1e-3


def test_targets_add_up_to_one(mixtures):
    remaining = iter(mixtures)
    _, targets, weights = _batch(lambda _: next(remaining))
    np.testing.assert_allclose(targets["logits"].sum(axis=-1)[weights["logits"] > 0], 1, rtol=1e-5)


def test_the_snr_target_is_the_ratio_that_any_device_hears(mixtures):
    spoken = next(m for m in mixtures if m.speech and m.label == NAMES.index("speech_in_vehicle"))
    _, targets, weights = _batch(lambda _: replace(spoken, speech=Speech(spoken.speech.voice, 7)))
    known = targets["snr_db"][weights["snr_db"] > 0]
    assert len(known) > 200
    np.testing.assert_allclose(known, 7, atol=0.01)
