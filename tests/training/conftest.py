import csv

import numpy as np
import pytest

from earscape_training.augment import synthesis
from earscape_training.data.scenes import ENVIRONMENTS
from tests.support.sounds import RATE, forest, noise, sample, saved, saw

PLACE_OF = {
    "cocktail_party": "cafeteria",
    "other": "kitchen",
    "quiet_indoors": "quiet_room",
    "in_traffic": "street",
    "in_vehicle": "transit",
}


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A tiny corpus with every label. Its test split has no files, so reading it would fail."""
    folder, rng = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0)
    rows = [["absent.wav", "music", "", "held-out", "test", "CC0-1.0"]]
    for number, label in enumerate([*ENVIRONMENTS, "speech", "other", "chainsaw", "forest"] * 2):
        sounds = {
            "speech": 0.05 * synthesis.singing(rng, 6 * RATE),
            "music": sample("music"),
            "chainsaw": saw(6, number),
            "forest": forest(6, number),
        }
        (folder / f"{number}.wav").write_bytes(saved(sounds.get(label, noise(6, number))))
        rows.append(
            [f"{number}.wav", label, PLACE_OF.get(label, ""), number, "train", "CC-BY-NC-4.0"]
        )
    with (folder / "clips.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["file", "label", "place", "group", "split", "licence"], *rows])
    return folder
