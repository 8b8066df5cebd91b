import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earscape import Aggregation
from earscape.tasks.smoothing import smoother


@pytest.fixture(scope="module")
def make(engine):
    manifest = engine.registry.get("scene").manifest
    return lambda name, context_windows=10: smoother(manifest, Aggregation(name), context_windows)


def _scores(*rows):
    return np.pad(np.array(rows, np.float32), ((0, 0), (0, 12)))


@pytest.mark.parametrize(
    ("name", "label", "confidence"),
    [
        ("none", 1, 0.7),
        ("moving_average", 0, (0.9 + 0.6 + 0.3) / 3),
        ("exponential", 1, np.average([0.1, 0.4, 0.7], weights=np.exp([0, 1, 2]))),
        ("sum_softmax", 0, np.exp(1.8) / (np.exp(1.8) + np.exp(1.2) + 12)),
    ],
)
def test_the_papers_formulas(make, name, label, confidence):
    scores = _scores([0, 1], [0.9, 0.1], [0.6, 0.4], [0.3, 0.7])
    last = make(name, context_windows=3).push(scores)[-1]
    assert (last.label, last.confidence) == (label, pytest.approx(confidence))


def test_steady_ignores_scenes_that_score_alike(make):
    scores = _scores(*([[0.55, 0.45]] * 15 + [[0.4, 0.6]] * 15) * 5)
    assert {decision.label for decision in make("steady").push(scores)} == {0}


def test_steady_follows_a_clear_change_and_dates_it_back(make):
    decisions = make("steady").push(_scores(*[[0.95, 0.05]] * 30, *[[0.02, 0.98]] * 30))
    change = [decision.label for decision in decisions].index(1)
    assert 30 < change <= 36
    assert change - decisions[change].backdate_windows == 30


@given(st.sampled_from(Aggregation), st.integers(0, 1000), st.lists(st.integers(0, 80)))
def test_batching_does_not_matter(make, name, seed, cuts):
    scores = np.random.default_rng(seed).dirichlet([0.1] * 14, 10).repeat(8, 0).astype(np.float32)
    pieces = make(name)
    batched = [d for part in np.split(scores, sorted(cuts)) for d in pieces.push(part)]
    np.testing.assert_allclose(batched, make(name).push(scores))
