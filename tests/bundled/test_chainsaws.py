"""The floors lie well under the cards' figures. They catch a broken model, not a weaker one."""

import numpy as np
import pytest

from earscape import ChainsawOptions
from earscape_training.augment import engines
from earscape_training.augment.effects import normalise
from tests.bundled.sounds import HUMS, at, hum
from tests.support.sounds import RATE, forest, saw


@pytest.fixture(params=["chainsaw", "chainsaw-open"])
def detect(request, engine):
    options = ChainsawOptions(model=request.param, sample_rate=RATE)
    return lambda sound: engine.chainsaw(sound, options)


def test_recorded_saws_are_found(detect, recorded):
    assert np.mean([detect(sound).detected for sound in recorded(label="chainsaw")]) >= 0.7


ONE_EVENT = pytest.mark.xfail(strict=True, reason="chainsaw-open:1 takes one of them for a saw")


@pytest.mark.parametrize(
    "detect", ["chainsaw", pytest.param("chainsaw-open", marks=ONE_EVENT)], indirect=True
)
def test_recorded_forest_raises_no_event(detect, recorded):
    assert detect(np.concatenate(recorded(label="forest", most=40))).events == []


def test_most_recorded_engines_and_tools_raise_none(detect, recorded):
    assert np.mean([detect(s).detected for s in recorded(label="confuser", most=40)]) <= 0.15


@pytest.mark.parametrize("kind", HUMS)
@pytest.mark.parametrize("level_dbfs", [-55, -25])
def test_hum_and_buzz_are_no_saw(detect, kind, level_dbfs):
    assert not detect(hum(kind, level_dbfs)).detected
    assert not detect(hum(kind, level_dbfs) + at(forest(20), level_dbfs - 5)).detected


def test_nobody_is_sent_out_for_a_darting_bee(detect):
    rng = np.random.default_rng(0)
    bees = (0.03 * normalise(engines.bee(rng, 12 * RATE)) + forest(12, n) for n in range(20))
    assert sum(detect(bee).detected for bee in bees) <= 1


def test_nobody_is_sent_out_for_a_drone(detect, recorded):
    drones = recorded(label="confuser", about="drone")
    for number, bed in enumerate(recorded(-40, label="forest", most=12)):
        drone = np.resize(drones[number % len(drones)], len(bed))
        assert not detect(bed + at(drone, -40 + 5 * (number % 3))).detected


def test_four_seconds_of_saw_in_a_long_recording_are_found(detect):
    found = 0
    for seed in range(10):
        sound = forest(40, seed)
        start = round((20 + seed / 10) * RATE)
        sound[start : start + 4 * RATE] += at(saw(4, seed), -35)  # 5 dB above the forest
        events = detect(sound).events
        found += len(events) == 1 and 17 < events[0].start_s < events[0].end_s < 28
    assert found >= 8
