"""The floors lie well under the cards' figures. They catch a broken model, not a weaker one."""

import numpy as np
import pytest

from earscape import Options
from earscape.tasks.scene import SCENE
from earscape_training.augment.effects import mix
from tests.bundled.sounds import HUMS, at, hum
from tests.support.sounds import RATE, noise


@pytest.fixture(params=["scene", "scene-open"])
def options(request):
    return Options(model=request.param, sample_rate=RATE)


def _share(engine, options, sounds, label):
    return np.mean([engine.scene(sound, options).label == label for sound in sounds])


@pytest.mark.parametrize("label", ["cocktail_party", "in_traffic", "music", "wind_turbulence"])
def test_recorded_scenes(engine, options, recorded, label):
    assert _share(engine, options, recorded(label=label), label) >= 0.4


def test_recorded_quiet_rooms(engine, options, recorded):
    assert _share(engine, options, recorded(-52, label="quiet_indoors"), "quiet_indoors") >= 0.6


def test_recorded_talkers(engine, options, recorded):
    assert _share(engine, options, recorded(label="speech"), "speech_in_quiet_indoors") >= 0.7


def test_unaccompanied_singing_is_music(engine, recorded):
    songs = recorded(label="music", about="unaccompanied")
    assert _share(engine, Options(sample_rate=RATE), songs, "music") >= 0.6


TOO_ROUGH = pytest.mark.xfail(strict=True, reason="Under the noise, the error is 3.4 to 4 dB.")


@pytest.mark.parametrize("ratio_db", [pytest.param(-5, marks=TOO_ROUGH), 5, 15])
def test_the_speech_to_noise_ratio(engine, options, recorded, ratio_db):
    errors_db = []
    for voice, street in zip(recorded(label="speech"), recorded(label="in_traffic"), strict=False):
        runs = []
        sound = at(mix(voice, np.resize(street, len(voice)), ratio_db), -30)
        engine.run(SCENE, sound, options, runs.append)
        errors_db.append(np.concatenate([run.snr_db for run in runs]).mean() - ratio_db)
    assert np.abs(errors_db).mean() < 3


@pytest.mark.parametrize("kind", HUMS)
@pytest.mark.parametrize("level_dbfs", [-55, -40, -20])
def test_hum_and_buzz_are_quiet_or_unknown(engine, options, kind, level_dbfs):
    result = engine.scene(hum(kind, level_dbfs), options)
    assert result.unknown or result.label == "quiet_indoors"


@pytest.mark.parametrize("level_dbfs", [-25, -12])
def test_loud_noise_is_never_quiet(engine, options, level_dbfs):
    white = noise(10)
    brown = np.convolve(white, 0.98 ** np.arange(300), "same")
    for sound in (white, brown, hum("mains buzz", 0)):
        assert engine.scene(at(sound, level_dbfs), options).scores["quiet_indoors"] < 0.1
