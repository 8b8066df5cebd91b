"""The hospital recipe is tested on feature files made here, in the shape of a TILES file."""

import gzip

import numpy as np
import pytest

from earscape import EarscapeError, EgocentricOptions
from earscape.features.kinds import ExternalFeatures
from earscape_training.nn.heads import with_heads
from earscape_training.recipes.egocentric.networks import build
from tests.support.data import write_files
from tests.support.sounds import RATE, sample, saved
from tests.support.training import train

PLACES = ["ns", "pat", "med", "lounge"]
INPUTS = [f"lld_sma[{n}]" for n in range(125)]


@pytest.mark.parametrize(
    ("arch", "parameters"),
    [("tdnn-small", 280e3), ("tdnn-big", 954e3), ("mlp", 1.1e6), ("resnet18", 11.1e6)],
)
def test_the_networks_have_the_papers_sizes(arch, parameters):
    typical = np.random.default_rng(0).standard_normal((2, 500, 125), np.float32)
    model = with_heads(build(arch, ExternalFeatures(columns=INPUTS), typical), 4)
    assert model.count_params() == pytest.approx(parameters, rel=0.03)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Each badge adds an offset far larger than the difference between places."""
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    signatures = dict(zip(PLACES, rng.normal(size=(4, 125)), strict=True))
    rows = ["participant,group,file,start,end,label"]
    for number in range(4):
        route = PLACES * 2 if number % 2 else sorted(PLACES * 2)
        values = np.repeat([signatures[place] for place in route], 500, axis=0)
        values += rng.normal(size=values.shape) + 20 * rng.normal(size=125)
        index = np.arange(len(values))
        times = index // 500 * 60 + index % 500 / 100  # a burst of 5 s each minute
        cells = np.column_stack([index, times, values, 0 * index, index // 500 % 3 > 0])
        header = ",".join(["frameIndex", "frameTime", *INPUTS, "isTurn", "foreground"])
        with gzip.open(folder / f"{number}.csv.gz", "wt", 1) as file:
            np.savetxt(file, cells, "%.2f", ",", header=header, comments="")
        group = "nurse" if number % 2 else "clerk"
        rows += [
            f"p{number},{group},{number}.csv.gz,{60 * n},{60 * n + 60},{place}"
            for n, place in enumerate(route)
        ]
    (folder / "stays.csv").write_text("\n".join(rows))
    return folder / "stays.csv"


def test_participant_means_and_cross_validation(study, tmp_path):
    flags = ("--arch", "mlp", "--participant-mean", "--folds", 2, "--steps", 40)
    engine = train("egocentric", study, tmp_path, *flags)
    manifest = engine.registry.get("egocentric").manifest
    assert manifest.features.columns == tuple(INPUTS)
    report = manifest.metrics["cross_validation"]
    assert report["accuracy"] > 0.9
    assert [g["mean_change_rate"] for g in report["true_changes"]["groups"]] == [3 / 8, 7 / 8]

    shift = study.parent / "1.csv.gz"
    options = EgocentricOptions(participant_mean=engine.participant_mean([shift]))
    assert [segment.label for segment in engine.egocentric(shift, options).segments] == PLACES * 2


def test_the_foreground_subset_with_the_papers_tdnn(study, tmp_path):
    flags = ("--arch", "tdnn-small", "--subset", "foreground", "--steps", 1)
    engine = train("egocentric", study, tmp_path, *flags)
    assert engine.registry.get("egocentric").manifest.training["segments"] == 4 * 5


def test_a_study_of_audio_gets_our_descriptors_and_detector(tmp_path):
    (tmp_path / "day.wav").write_bytes(saved(np.r_[sample("car", 12), sample("music", 12)]))
    table = "participant,file,start,end,label\np,day.wav,0,12,bus\np,day.wav,12,24,hall\n"
    (tmp_path / "stays.csv").write_text(table)
    engine = train("egocentric", tmp_path, tmp_path, "--steps", 10)
    segments = engine.egocentric(tmp_path / "day.wav").segments
    assert (segments[0].label, segments[0].wearer_speaking, segments[3].label) == (
        "bus",
        False,
        "hall",
    )


def test_a_corpus_of_places(corpus, tmp_path):
    engine = train("egocentric", corpus, tmp_path, "--steps", 2, "--name", "places")
    options = EgocentricOptions(model="places", sample_rate=RATE)
    assert len(engine.egocentric(sample("car"), options).segments[0].scores) == 5


def test_a_folder_for_each_place(tmp_path):
    data = write_files(
        tmp_path / "data", {"Bus/a.wav": sample("car"), "hall/b.wav": sample("music")}
    )
    engine = train("egocentric", data, tmp_path, "--steps", 10)
    assert engine.egocentric(data / "Bus/a.wav").segments[0].label == "bus"
    assert engine.egocentric(data / "hall/b.wav").segments[0].label == "hall"


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("p,0.csv.gz,5,1,ns", "Line 3 needs"),
        ("p,0.csv.gz,0,5:30,ns", "Line 3: end is '5:30'"),
        ("p,absent.csv,0,5,ns", "absent.csv"),
        ("p,0.csv.gz,9000,9005,ns", "labelled ns"),
    ],
)
def test_faults_in_the_table_are_named(study, tmp_path, row, words):
    table = study.with_name("faulty.csv")
    table.write_text(f"participant,file,start,end,label\np,0.csv.gz,0,5,pat\n{row}\n")
    with pytest.raises(EarscapeError, match=words):
        train("egocentric", table, tmp_path)
