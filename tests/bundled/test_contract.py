"""What every bundled model promises, whatever it has learned."""

import csv

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from scipy.special import softmax

from earscape.models.registry import Registry
from earscape_training.data.licences import is_open
from tests.support.sounds import RATE, forest, sample, saw

NAMES = ["scene", "scene-open", "chainsaw", "chainsaw-open", "egocentric", "foreground"]


def _frames(model, samples):
    manifest = model.manifest
    frames = manifest.features.extractor()(samples)
    spare = (len(frames) - manifest.window_frames) % manifest.hop_frames
    return frames[: len(frames) - spare]


def test_only_the_current_version_of_each_is_bundled():
    assert sorted(entry.name for entry in Registry().entries) == sorted(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_the_embedding_is_the_input_of_the_last_layer(name):
    model = Registry().find(name)
    output = model.run(_frames(model, np.r_[sample("music"), saw(6)]))
    weights = [
        numpy_helper.to_array(w) for w in onnx.load(model.folder / "model.onnx").graph.initializer
    ]
    (kernel,) = (
        w for w in weights if w.shape == (output.embedding.shape[1], output.scores.shape[1])
    )
    biases = (w for w in weights if w.shape == (output.scores.shape[1],) and w.dtype == "f4")
    rebuilt = (softmax(output.embedding @ kernel + bias, axis=1) for bias in biases)
    assert any(np.allclose(scores, output.scores, atol=1e-5) for scores in rebuilt)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("offset", [0.2, -0.003])
def test_a_constant_offset_changes_no_score(name, offset):
    model = Registry().find(name)
    sound = np.r_[sample("car"), forest(6) / 10, saw(6)]
    plain = model.run(_frames(model, sound))
    shifted = model.run(_frames(model, sound + np.float32(offset)))
    np.testing.assert_allclose(shifted.scores, plain.scores, atol=1e-3)


@pytest.mark.parametrize("name", ["scene", "scene-open"])
def test_no_output_depends_on_where_a_stream_is_cut(name):
    model = Registry().find(name)
    frames = _frames(model, np.r_[sample("wind"), sample("music")])
    whole = model.run(frames)
    history = None
    for window in range(len(whole.scores)):
        part = model.run(frames[24 * window :][:48], history)
        history = part.next_history
        np.testing.assert_allclose(part.scores[0], whole.scores[window], atol=1e-4)
        np.testing.assert_allclose(part.snr_db[0], whole.snr_db[window], atol=1e-2)
    assert len(whole.scores) == len(np.r_[sample("wind"), sample("music")]) // (0.48 * RATE) - 2


@pytest.mark.parametrize("name", NAMES)
def test_the_licence_agrees_with_the_credits(name):
    model = Registry().find(name)
    with (model.folder / "credits.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    all_open = all(is_open(row["licence"]) for row in rows)
    assert model.manifest.licence.commercial_use is all_open is name.endswith("-open")
    assert {row["origin"] for row in rows} >= set(model.manifest.training["origins"])
    assert all(row["credit"] for row in rows if row["licence"].startswith("CC-BY") and all_open)
