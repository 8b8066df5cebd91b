"""The floors lie well under the card's figures. They catch a broken model, not a weaker one."""

import io

import numpy as np
import pytest

from earscape import EgocentricOptions
from earscape.features.descriptors import DescriptorSettings
from earscape_training.augment.effects import mix
from tests.bundled.sounds import at
from tests.support.sounds import RATE

OPTIONS = EgocentricOptions(sample_rate=RATE)


@pytest.mark.parametrize("place", ["cafeteria", "kitchen", "quiet_room", "street", "transit"])
def test_recorded_places(engine, recorded, place):
    sounds = recorded(-52 if place == "quiet_room" else -32, place=place)
    labels = [engine.egocentric(sound, OPTIONS).segments[0].label for sound in sounds]
    assert labels.count(place) / len(labels) >= 0.5


@pytest.fixture
def speaks(engine):
    return lambda sound: engine.egocentric(sound, OPTIONS).segments[0].wearer_speaking


def test_the_wearers_voice(speaks, recorded):
    streets = recorded(place="street")
    pairs = zip(recorded(label="speech"), streets, strict=False)
    talking = [at(mix(voice, np.resize(street, len(voice)), 8), -25) for voice, street in pairs]
    assert np.mean([speaks(sound) for sound in talking]) >= 0.9


@pytest.mark.xfail(strict=True, reason="foreground:1.2 hears a wearer in over a tenth of them")
def test_a_street_alone_has_no_wearer(speaks, recorded):
    assert np.mean([speaks(sound) for sound in recorded(place="street")]) <= 0.1


def test_a_feature_file_of_release_0_4_gives_the_answer_of_its_audio(engine, recorded):
    differences = []
    for clip in recorded(place="kitchen", most=5) + recorded(place="street", most=5):
        sound = np.resize(clip - clip.mean(), 6 * RATE)
        file = io.BytesIO()
        np.save(file, DescriptorSettings().extractor()(sound))  # which removed no offset
        stored = engine.egocentric(file.getvalue()).segments[0].scores
        heard = engine.egocentric(sound, OPTIONS).segments[0].scores
        differences.append(max(abs(stored[place] - heard[place]) for place in heard))
    assert np.mean(differences) < 0.05
