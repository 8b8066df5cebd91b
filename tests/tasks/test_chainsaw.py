import csv
import io

import numpy as np
import pytest

from earscape import ChainsawOptions, Engine, Settings
from earscape_training.augment.effects import wander
from earscape_training.augment.synthesis import harmonics
from tests.support.models import loudness_model
from tests.support.server import assert_problem, earscape
from tests.support.sounds import RATE, encoded, forest, noise, saved, saw, silence


@pytest.mark.parametrize("rate", [8000, 12000, 48000])
def test_a_3_s_clip_can_trigger_it(server, rate):
    result = server.result("chainsaw", saved(saw(3) + forest(3), rate))
    (event,) = result["events"]
    assert result["detected"]
    assert (event["start_s"], event["end_s"], event["rank"]) == (0, 2.88, 1)
    assert event["probability"] == result["probability"] > result["threshold"]


def test_ten_seconds_in_an_hour_are_found(engine):
    hour = np.resize(forest(100), 3600 * RATE)
    hour[2000 * RATE : 2010 * RATE] += saw(10)
    (event,) = engine.chainsaw(hour, ChainsawOptions(sample_rate=RATE)).events
    assert (event.start_s, event.end_s) == pytest.approx((2000, 2010), abs=3)


def test_nobody_is_sent_out_for_a_mosquito(server):
    rng, partials = np.random.default_rng(5), 1 / np.arange(1, 20, dtype=np.float32)
    wingbeats = (hz * np.exp(0.04 * wander(rng, 10 * RATE, 3)) for hz in np.linspace(340, 800, 12))
    night = np.concatenate([0.03 * harmonics(rng, hz, partials) for hz in wingbeats])
    assert server.result("chainsaw", encoded(night + forest(120), "flac", "flac"))["events"] == []


@pytest.mark.parametrize("seconds", [0.1, 60])
def test_digital_silence_is_no_chainsaw_at_any_threshold(server, seconds):
    result = server.result("chainsaw", saved(silence(seconds)), threshold=1e-9)
    assert (result["silent"], result["detected"], result["probability"]) == (True, False, 0)


@pytest.mark.parametrize("threshold", [0, 1.5, "high"])
def test_a_wrong_threshold(server, threshold):
    response = server.post("chainsaw", saved(forest(3)), threshold=threshold)
    assert_problem(response, 422, "invalid_option", "threshold")


def test_a_model_of_another_task_is_refused(server):
    response = server.post("chainsaw", saved(forest(3)), model="scene")
    assert_problem(response, 422, "invalid_option", "scene task")


class TestTheEventRule:
    """With a model that hears a saw in each faint half second, so that the answers are known."""

    @pytest.fixture
    def detect(self, tmp_path):
        loudness_model(
            tmp_path,
            "chainsaw",
            ("chainsaw", "environment"),
            task="chainsaw",
            events={"windows": 5},
        )
        engine = Engine(Settings(models=tmp_path))

        def detect(*lengths_s, **options):
            parts = [noise(s, level=0.001 if n % 2 else 0.2) for n, s in enumerate(lengths_s)]
            result = engine.chainsaw(
                np.concatenate(parts), ChainsawOptions(sample_rate=RATE, **options)
            )
            return [(event.start_s, event.end_s, event.rank) for event in result.events]

        return detect

    def test_a_blip_needs_a_low_threshold(self, detect):
        assert detect(10, 1, 10) == []
        assert detect(10, 1, 10, threshold=0.1) == [(10, 11, 1)]

    def test_short_pauses_merge_and_long_ones_do_not(self, detect):
        assert detect(10, 4, 3, 4, 10) == [(10, 21, 1)]
        assert detect(10, 4, 20, 8, 10) == [(10, 14, 2), (34, 42, 1)]


def test_the_command_ranks_the_events_of_all_files(tmp_path):
    sounds = {"quiet.wav": forest(20), "saw.wav": forest(20) + np.r_[silence(10), saw(10)]}
    for name, sound in sounds.items():
        (tmp_path / name).write_bytes(saved(sound))
    arguments = ("--format", "csv", "--ranked", "--start-time", "2026-03-14T05:30:00")
    rows = list(
        csv.DictReader(io.StringIO(earscape("chainsaw", *sounds, *arguments, cwd=tmp_path).stdout))
    )
    assert [(row["file"], row["detected"], row["rank"], row["end_time"]) for row in rows] == [
        ("saw.wav", "True", "1", "2026-03-14T05:30:40.000"),
        ("quiet.wav", "False", "", "2026-03-14T05:30:20.000"),
    ]
