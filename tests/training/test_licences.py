import csv
import shutil

import pytest

from earscape import EarscapeError
from earscape.models.manifest import Licence
from earscape_training.data.corpus import Recording
from earscape_training.data.licences import credits_table, is_open, licence_of
from tests.support.data import rows_in, write_files
from tests.support.sounds import sample
from tests.support.training import command, train

OPEN = [
    "CC0-1.0", "cc0", "public-domain", "Public Domain", "CC-BY", "CC BY 4.0", "CC-BY-SA-2.5", "MIT",
    "BSD-3-Clause", "Apache-2.0",
]  # fmt: skip
NOT_OPEN = [
    "", "unknown", "CC-BY-NC-3.0", "CC-BY-ND-3.0", "CC-BY-NC-SA", "CC-Sampling-Plus-1.0",
    "CC0-1.0 (collection CC-BY-NC-3.0)", "LicenseRef-Pixabay-or-CC0", "research-only", "GPL-3.0",
    "BSD-4-Clause", "MIT, not for resale",
]  # fmt: skip


def _recording(licence, credit=""):
    return Recording("a.wav", "music", "a", None, licence=licence, credit=credit)


def test_only_a_licence_with_no_other_condition_is_open():
    assert [licence for licence in OPEN + NOT_OPEN if is_open(licence)] == OPEN


@pytest.mark.parametrize(
    ("licences", "parent", "commercial_use"),
    [
        (["MIT", "CC0-1.0"], None, True),
        (["MIT"], Licence(commercial_use=True), True),
        (["MIT"], Licence(commercial_use=False), False),
        (["MIT"], Licence(), None),
        (["MIT", ""], Licence(commercial_use=True), None),
        (["MIT", "CC0-1.0 (collection CC-BY-NC-3.0)"], Licence(commercial_use=True), False),
        (["research-only"], None, False),
        ([], None, None),
    ],
)
def test_commercial_use_follows_from_the_audio_and_the_parent(licences, parent, commercial_use):
    recordings = [_recording(licence) for licence in licences]
    assert licence_of(recordings, parent).commercial_use is commercial_use


def test_a_parents_credits_are_kept_once():
    inherited = credits_table([_recording("MIT", 'Zoë "Z", Ltd'), _recording("MIT", "B")])
    table = credits_table([_recording("MIT", "B"), _recording("MIT", "A")], inherited)
    assert [row["credit"] for row in rows_in(table.decode())] == ["A", "B", 'Zoë "Z", Ltd']


@pytest.fixture
def data(tmp_path):
    """Two open rows, and a non-commercial one whose file is absent, so reading it would fail."""
    folder = write_files(tmp_path / "data", {"a.wav": sample("car"), "b.wav": sample("music")})
    rows = [
        ("file", "label", "licence", "origin"),
        ("a.wav", "bus", "CC-BY-4.0", "Buses"),
        ("b.wav", "band", "CC0-1.0", "Bands"),
        ("absent.wav", "choir", "CC-BY-NC-4.0", "Choirs"),
    ]
    with (folder / "clips.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


def test_open_licences_give_a_model_that_may_be_sold_and_its_credits(data, tmp_path):
    engine = train("scene", data, tmp_path, "--open-licences", "--init", "random", "--steps", 1)
    model = engine.registry.get("scene")
    assert model.manifest.label_names == ["band", "bus"]
    assert model.manifest.licence.commercial_use is True
    flags = ("--models", tmp_path / "models", "--output", tmp_path / "out", "--format", "onnx")
    command("models", "export", "scene", *flags)
    credited = rows_in((tmp_path / "out/credits.csv").read_text())
    assert [(row["origin"], row["licence"]) for row in credited] == [
        ("Bands", "CC0-1.0"),
        ("Buses", "CC-BY-4.0"),
    ]


def test_open_licences_refuse_a_restricted_parent_and_unlicensed_data(data, tmp_path):
    with pytest.raises(EarscapeError, match="not known to allow commercial use"):
        train("scene", data, tmp_path, "--open-licences", "--init", "scene")
    shutil.rmtree(data)
    write_files(data, {"bus/a.wav": sample("car"), "band/b.wav": sample("music")})
    with pytest.raises(EarscapeError, match="has an open licence"):
        train("scene", data, tmp_path, "--open-licences")
