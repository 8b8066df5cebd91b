"""Real recordings of the corpus's test split, which no bundled model was trained on."""

import csv
from functools import cache

import numpy as np
import pytest
import soundfile

from earscape_training.augment.effects import gain, normalise
from tests.support.needs import shared_file
from tests.support.sounds import RATE


@pytest.fixture(scope="session")
def recorded():
    table = shared_file("corpus/clips.csv")
    with table.open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "test"]

    @cache
    def read(file):
        return soundfile.read(table.parent / file, 10 * RATE, dtype="float32")[0]

    def recorded(level_dbfs=-30, most=20, about="", **columns):
        """Return up to 10 s of one file for each group that has these cells."""
        files = {
            row["group"]: row["file"]
            for row in rows
            if columns.items() <= row.items()
            and about in f"{row['note']} {row['origin']}".lower()
            and float(row["seconds"]) >= 3
        }
        sounds = [read(file) for file in list(files.values())[:most]]
        assert sounds
        return [normalise(sound) * np.float32(gain(level_dbfs)) for sound in sounds]

    return recorded
