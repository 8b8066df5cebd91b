"""Other programs' features, scored by a model whose answers are known."""

import gzip
import io
import json
from itertools import pairwise
from urllib.parse import urlencode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earscape import EarscapeError, EgocentricOptions, Engine, Settings
from earscape.features.files import features_of
from earscape.features.frames import Frames
from earscape.features.windows import Windower
from earscape.io.feature_files import holds_features
from earscape.io.folders import recordings_in
from tests.support.data import write_files
from tests.support.models import loudness_model, ward_model
from tests.support.server import assert_one_line_error, assert_problem, earscape, running_server
from tests.support.sounds import noise, saved

HEADER = "frameIndex,frameTime,pitch_sma,mfcc_sma[1],isTurn"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    ward_model(root)
    ward_model(root, "centred", subtracts_participant_mean=True)
    return root


@pytest.fixture(scope="module")
def ward(models):
    with running_server("--models", models) as running:
        yield running


def table(*bursts):
    """Each burst is its start, its length and the value of its features."""
    frames = [(start + n / 100, v) for start, s, v in bursts for n in range(round(s * 100))]
    rows = (f"{n},{time:.2f},{v - 0.25},{v + 0.25},0" for n, (time, v) in enumerate(frames))
    return "\n".join([HEADER, *rows, ""])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def spans(result):
    return [(s["start_s"], s["end_s"], s["label"]) for s in result["segments"]]


CLEAN = table((0, 5, -1), (5, 5, 1))
VALUES = np.repeat([[-1.25, -0.75], [0.75, 1.25]], 500, axis=0)
FORMS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", ", "),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": CLEAN.replace("\n7,", "\n\n,,,,\n7,") + ",,,,\n\n",
    "title": "Badge 12, night shift\n\n" + CLEAN,
    "upper case": CLEAN.upper(),
    "quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "no times": "mfcc_sma[1],pitch_sma\n" + "".join(f"{b},{a}\n" for a, b in VALUES),
    "NPY": npy(VALUES.astype("f4")),
    "NPY, big-endian": npy(VALUES.astype(">f8")),
    "NPY by column": npy(np.asfortranarray(VALUES)),
    "NPY records": npy(np.rec.fromarrays(VALUES.T, names="pitch_sma,mfcc_sma[1]")),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_like_the_clean_table(ward, form):
    clean = ward.result("egocentric", CLEAN, model="ward")
    assert spans(clean) == [(0, 5, "desk"), (5, 10, "bedside")]
    assert ward.result("egocentric", FORMS[form], model="ward")["segments"] == clean["segments"]


REFUSALS = {
    "missing column": (CLEAN.replace("pitch_sma", "pitch"), "feature_mismatch", "pitch_sma"),
    "other rate": (table(*[(n / 20, 0.01, 1) for n in range(600)]), "feature_mismatch", "0.05"),
    "word": (CLEAN.replace("3,0.03,-1.25", "3,0.03,n/a"), "invalid_table", "Line 5: pitch_sma"),
    "NaN": (CLEAN.replace("3,0.03,-1.25", "3,0.03,nan"), "invalid_table", "Line 5: pitch_sma"),
    "shifted cells": (
        CLEAN.replace("3,0.03,-1.25", "3,0.03,-1,25"),
        "invalid_table",
        "Line 5 has 6",
    ),
    "cut off": (CLEAN[:-9], "invalid_table", "Line 1001"),
    "two recordings": (table((0, 5, 1), (0, 5, 1)), "invalid_table", "Line 502: frameTime"),
    "UTF-16": (CLEAN.encode("utf-16"), "invalid_table", "UTF-8"),
    "gzip cut off": (FORMS["gzip"][:-99], "invalid_table", "cut off"),
    "NPY cut off": (FORMS["NPY"][:-99], "invalid_table", "cut off"),
    "NPY of objects": (npy(np.array([{}, {}])), "invalid_table", "objects"),
    "NPY with NaN": (npy(np.r_[VALUES, [[np.nan, 0]]]), "invalid_table", "Row 1000"),
    "NPY on its side": (npy(VALUES.T), "feature_mismatch", "(2, 1000)"),
    "audio": (saved(noise(5)), "feature_mismatch", "pitch_sma"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_names_the_cause(ward, case):
    body, code, words = REFUSALS[case]
    assert_problem(ward.post("egocentric", body, model="ward"), 422, code, words)


def test_a_header_alone(ward):
    assert_problem(ward.post("egocentric", HEADER, model="ward"), 400, "empty_audio", "no frames")


def test_short_gaps_are_bridged_and_long_ones_are_not(ward):
    body = table((100, 3, 1), (103.3, 2, 1), (160, 7, -1), (220, 5.5, -1))
    result = ward.result("egocentric", body, model="ward")
    assert spans(result) == [
        (100, 105.3, "bedside"), (160, 165, "desk"), (165, 167, "desk"), (220, 225, "desk"),
    ]  # fmt: skip
    assert (result["duration_s"], result["summary"]["coverage"]) == (125.5, round(17 / 125.5, 2))
    assert spans(ward.result("egocentric", body, model="ward", max_gap_s=0))[0] == (
        100,
        103,
        "bedside",
    )


def test_changes_are_counted_at_the_stated_step(ward):
    body = table((0, 60, 1), (60, 5, 1), (65, 55, -1), (120, 60, -1), (180, 60, 1))
    summary = ward.result("egocentric", body, model="ward")["summary"]
    assert (summary["step_s"], summary["change_rate"], summary["changes_per_hour"]) == (60, 0.5, 30)
    assert summary["transitions"] == [
        {"from_label": "bedside", "to_label": "desk", "count": 1},
        {"from_label": "desk", "to_label": "bedside", "count": 1},
    ]
    fine = ward.result("egocentric", body, model="ward", step_s=5)["summary"]
    assert fine["change_rate"] == pytest.approx(2 / 48, abs=1e-6)


def test_wearer_speaking_comes_from_a_mask_or_is_null(ward):
    def speaking(body, **options):
        segments = ward.result("egocentric", body, model="ward", **options)["segments"]
        return [segment["wearer_speaking"] for segment in segments]

    masked = CLEAN.replace("1.25,0", "1.25,1")
    assert speaking(masked) == [None, None]
    assert speaking(masked, mask_column="isTurn") == [False, True]
    assert speaking(masked.replace("isTurn", "foreground")) == [False, True]
    response = ward.post("egocentric", CLEAN, model="ward", mask_column="voice")
    assert_problem(response, 422, "feature_mismatch", "voice")


def test_a_participants_mean_comes_from_the_caller(ward, models, tmp_path):
    (tmp_path / "monday.csv").write_text(table((0, 10, 9)))
    (tmp_path / "tuesday.csv").write_text(table((0, 10, 11)))
    monday, flags = tmp_path / "monday.csv", ("--models", models, "--model", "centred")
    response = ward.post("egocentric", monday.read_bytes(), model="centred")
    assert_problem(response, 422, "invalid_option", "participant_mean")
    assert_one_line_error(earscape("egocentric", monday, *flags), "participant_mean")

    mean = earscape("participant-mean", tmp_path, *flags).stdout.strip()
    assert mean == "9.75,10.25"
    by_rest = ward.result("egocentric", monday.read_bytes(), model="centred", participant_mean=mean)
    done = earscape("egocentric", monday, *flags, "--mean-from", tmp_path, "--format", "json")
    assert by_rest["summary"]["seconds_by_label"] == {"desk": 10}
    assert json.loads(done.stdout)["segments"] == by_rest["segments"]
    query = urlencode({"model": "ward", "participant_mean": mean})
    response = ward.http.post(f"/v1/egocentric?{query}", content=CLEAN)
    assert_problem(response, 422, "invalid_option", "without")


def test_an_array_without_a_rate_is_features(models):
    result = Engine(Settings(models=models)).egocentric(VALUES, EgocentricOptions(model="ward"))
    assert [segment.label for segment in result.segments] == ["desk", "bedside"]


def test_groups_are_compared_by_participant(models, tmp_path):
    (tmp_path / "busy.csv").write_text(table(*[(60 * n, 5, (-1) ** n) for n in range(4)]))
    (tmp_path / "calm.csv").write_text(table(*[(60 * n, 5, 1) for n in range(4)]))
    rows = [f"n{n};nurses;busy.csv\nc{n};clerks;calm.csv" for n in range(4)]
    (tmp_path / "study.csv").write_text(
        "\n".join(["Participant;Group;File", *rows, "n0;nurses;calm.csv"])
    )
    done = earscape(
        "change-rates",
        tmp_path / "study.csv",
        "--models",
        models,
        "--model",
        "ward",
        "--format",
        "json",
    )
    comparison = json.loads(done.stdout)
    rates = {row["participant"]: row["change_rate"] for row in comparison["participants"]}
    assert (rates["n0"], rates["n1"], rates["c0"]) == (3 / 8, 3 / 4, 0)
    assert [group["mean_change_rate"] for group in comparison["groups"]] == [0, 0.65625]
    assert comparison["p_value"] < 0.05


@given(st.integers(0, 1000), st.lists(st.integers(0, 4000), max_size=20))
def test_segments_do_not_depend_on_batches_and_never_span_a_long_gap(seed, cuts):
    steps = np.random.default_rng(seed).choice([0.01, 0.3, 40], 4000, p=[0.996, 0.002, 0.002])
    times_s = steps.cumsum()
    frames = Frames(np.arange(4000, dtype=np.float32)[:, None], times_s, np.zeros(4000, bool))

    def segments(parts):
        windower = Windower(500, 500, 0.01, max_gap_s=0.5)
        runs = [run for part in parts for run in windower.push(part)] + windower.finish()
        return [rows.tolist() for run in runs for rows in run.values.reshape(-1, 500).astype(int)]

    whole = segments([frames])
    assert segments(frames[a:b] for a, b in pairwise([0, *sorted(cuts), 4000])) == whole
    assert all(abs(np.diff(times_s[rows])).max() < 0.5 for rows in whole)


def tiles_file(value, lacks_pitch=False):
    """Return 10 s as TILES publishes it: frames by index, and empty cells for a missing feature."""
    rows = (f"{n},2018-03-14T09:00,{'' if lacks_pitch else value},,{value}" for n in range(1000))
    header = "frameIndex,timeStamp,pitch_sma,logHNR_sma,mfcc_sma[1]"
    return gzip.compress("\n".join([header, *rows, ""]).encode())


@pytest.fixture
def tiles(tmp_path):
    mask = np.repeat([0.1, 0.9], 500)
    mask_table = "\n".join(["fg_prediction", *map(str, mask[::-1])])
    files = {
        "raw-features/a/1521018000000.csv.gz": tiles_file(4),
        "raw-features/b/1521018060000.csv.gz": tiles_file(-3, lacks_pitch=True),
        "fg-predictions/a/1521018000000.npy": npy(mask[:-3, None]),
        "fg-predictions-csv/b/1521018060000.csv.gz": gzip.compress(mask_table.encode()),
    }
    return list(recordings_in(write_files(tmp_path / "tiles", files), features=True))


def test_tiles_as_it_is_published(tiles, tmp_path):
    features = features_of(tiles)
    assert (features.columns, features.fill) == (("pitch_sma", "mfcc_sma[1]"), (4, 0.5))
    fields = {"task": "egocentric", "features": features.model_dump()}
    loudness_model(tmp_path / "models", "ward", ("desk", "bedside"), 2, 500, **fields)
    engine = Engine(Settings(models=tmp_path / "models"))
    a, b = (engine.egocentric(path, EgocentricOptions(model="ward")).segments for path in tiles)
    assert [segment.wearer_speaking for segment in a + b] == [False, True, True, False]
    assert b[0].label == "bedside"  # with 0 for the pitch that it lacks, it would be at a desk


def test_an_empty_cell_or_a_short_mask_is_refused_if_nothing_can_stand_in(tiles, models):
    engine = Engine(Settings(models=models))
    with pytest.raises(EarscapeError, match="Line 2: pitch_sma is empty"):
        engine.egocentric(tiles[1], EgocentricOptions(model="ward"))
    np.save(tiles[0].parents[2] / "fg-predictions/a/1521018000000.npy", np.ones(10))
    with pytest.raises(EarscapeError, match="fewer rows"):
        engine.egocentric(tiles[0], EgocentricOptions(model="ward"))


def test_gzipped_audio_is_not_taken_for_features():
    assert not holds_features(io.BytesIO(gzip.compress(saved(noise(1)))))
    assert holds_features(io.BytesIO(gzip.compress(b"\x1b[2J" + CLEAN.encode())))
