import math

import numpy as np
import pytest

from earscape import Engine, Options, Settings
from tests.support.models import loudness_model
from tests.support.sounds import SAMPLES, noise, sample, saved, silence, spoken

SENTENCES = (
    "The ferry leaves at nine, so we had better pack tonight. "
    "Bring the blue coat, and ask your brother whether he still has the map."
)


@pytest.mark.parametrize(
    ("name", "program"),
    [("wind", "wind_reduction"), ("car", "noise_reduction"), ("music", "music")],
)
@pytest.mark.parametrize("gain_db", [-15, 0, 12])
def test_the_samples_at_any_gain(server, name, program, gain_db):
    result = server.result("scene", saved(sample(name)), gain_db=gain_db)
    assert result["label"] == result["environment"] == SAMPLES[name]
    assert result["program"] == program
    assert result["confidence"] == max(result["scores"].values())
    assert sum(result["scores"].values()) == pytest.approx(1, abs=1e-3)
    assert result["speech_probability"] < 0.5
    assert result["level_dbfs"] == pytest.approx(-24 + gain_db, abs=0.2)
    assert not result["silent"]
    assert not result["clipped"]


def test_an_offset_does_not_hide_a_faint_sounds_level(server):
    faint = noise(10, level=1e-4)
    result = server.result("scene", saved(faint + 0.7, subtype="FLOAT"))
    assert result["level_dbfs"] == pytest.approx(-80, abs=0.1)


def test_speech_is_told_apart_from_its_surroundings(server):
    voice = spoken(SENTENCES)
    alone = server.result("scene", saved(voice))
    assert (alone["label"], alone["environment"]) == ("speech_in_quiet_indoors", "quiet_indoors")
    in_wind = server.result("scene", saved(voice + sample("wind", len(voice) / 16000)))
    assert in_wind["environment"] == "wind_turbulence"
    assert min(alone["speech_probability"], in_wind["speech_probability"]) > 0.8


@pytest.mark.parametrize("seconds", [0.1, 0.5, 0.96])
def test_a_short_clip_gets_finite_scores(server, seconds):
    result = server.result("scene", saved(sample("wind", seconds), 44100))
    assert result["duration_s"] == seconds
    assert math.fsum(result["scores"].values()) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("dead", [silence(3), silence(3) + 0.1, noise(3, level=1.5e-5)])
def test_a_dead_microphone_is_flagged_and_is_no_evidence(server, dead):
    result = server.result("scene", saved(dead))
    assert result["silent"]
    assert result["confidence"] < 0.1
    assert result["speech_probability"] == 0
    assert -120 <= result["level_dbfs"] < -60


def test_a_very_quiet_room_is_not_a_dead_microphone(server):
    result = server.result("scene", saved(noise(5, level=3e-4)))
    assert (result["label"], result["silent"]) == ("quiet_indoors", False)


def test_silence_does_not_outvote_the_sound(server):
    result = server.result("scene", saved(np.r_[silence(60), sample("music"), silence(60)]))
    assert (result["label"], result["silent"]) == ("music", False)


def test_clipping_is_flagged_at_the_source(server):
    assert server.result("scene", saved((sample("wind") * 12).clip(-1, 1)), gain_db=-20)["clipped"]
    assert not server.result("scene", saved(sample("wind")), gain_db=30)["clipped"]


@pytest.mark.parametrize(("seconds", "power"), [(0.52, 0.5), (10.02, 2), (60.02, 2)])
def test_a_clips_scores_are_calibrated_for_its_length(tmp_path, seconds, power):
    loudness_model(tmp_path, "plain")
    loudness_model(tmp_path, "calibrated", clip_powers=(0.5, 2))
    engine, clip = Engine(Settings(models=tmp_path)), saved(noise(seconds, level=0.03))
    plain, calibrated = (engine.scene(clip, Options(model=n)) for n in ("plain", "calibrated"))
    assert 0.6 < plain.confidence < 0.95
    odds = (plain.confidence / (1 - plain.confidence)) ** power
    assert calibrated.confidence == pytest.approx(odds / (1 + odds), abs=1e-4)
    assert calibrated.label == plain.label
