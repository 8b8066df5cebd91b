import json

import numpy as np
import pytest

from tests.support.data import rows_in, write_files
from tests.support.server import assert_one_line_error, earscape
from tests.support.sounds import sample, silence


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two people recorded at the same time, and the first one's day is in two files."""
    files = {
        "days/p1/20260314_080000.wav": sample("car", 60),
        "days/p1/20260314_080100.wav": np.r_[sample("wind", 30), silence(30)],
        "days/p10/20260314_080000.wav": sample("wind", 120),
    }
    return write_files(tmp_path_factory.mktemp("study"), files)


def _ask(study, table, *flags, path="days"):
    (study / "prompts.csv").write_text(table)
    return earscape("timeline", path, "--at", "prompts.csv", "--before", 60, *flags, cwd=study)


def test_one_row_for_each_prompt(study):
    table = (
        "Participant;Time;Effort\n"
        "p1;2026-03-14 9:01:20;=7\n"
        "p10;2026-03-14T08:01:20Z;2\n"
        "p1;14.03.2026 09:02;3\n"
        "p1;2026-03-14 15:00;4\n"
    )
    rows = rows_in(_ask(study, table, "--format", "csv", "--timezone", "Europe/Paris").stdout)
    assert [(row["Effort"], row["scene"], row["coverage"], row["changes"]) for row in rows] == [
        ("'=7", "in_vehicle", "1.0", "1"),
        ("2", "wind_turbulence", "1.0", "0"),
        ("3", "wind_turbulence", rows[2]["coverage"], "0"),
        ("4", "", "0.0", ""),
    ]
    labels = ("in_vehicle", "wind_turbulence", "in_traffic")
    assert [float(rows[0][f"{label}_s"]) for label in labels] == [
        pytest.approx(40, abs=1),
        pytest.approx(20, abs=1),
        0,
    ]
    assert float(rows[2]["coverage"]) == pytest.approx(0.5, abs=0.02)  # then the microphone died


def test_times_in_seconds(study):
    done = _ask(study, "time_s\n30\n", "--format", "json", path="days/p1/20260314_080000.wav")
    row = json.loads(done.stdout)
    assert (row["time_s"], row["in_vehicle_s"], row["coverage"]) == ("30", 30, 0.5)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("time\n2026-03-14 08:01\n", "participant column"),
        ("time\n03/04/2026 08:01\n", "Line 2: time is"),
        ("time\n08:01\n", "Line 2: time is"),
        ("time\n2026-03-14 08:01 XYZ\n", "Line 2: time is"),
        ("time\n46095.378\n", "saved as a number"),
        ("time\n30\n", "needs one recording"),
        ("when\n30\n", "lacks time"),
    ],
)
def test_what_could_mean_two_things_is_refused(study, table, words):
    assert_one_line_error(_ask(study, table), words)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("participant,time\np7,2026-03-14 08:01\n", "Line 2: no folder"),
        ("file,time\np1/other.wav,2026-03-14 08:01\n", "Line 2: 'p1/other.wav' is not among"),
        ("participant,file,time\np1,p10/20260314_080000.wav,2026-03-14 08:01\n", "not 'p1''s"),
        ("participant,time\np1,2026-10-25 02:31\n", "Line 2: 2026-10-25 02:31:00 happened twice"),
        ("participant,time\np1,2026-03-14 08:01\n", "they are in Europe/Paris, and 0 if in UTC"),
    ],
)
def test_the_wrong_audio_is_never_taken_in_silence(study, table, words):
    assert_one_line_error(_ask(study, table, "--timezone", "Europe/Paris"), words)


def test_one_participants_folder_is_not_taken_for_anothers(study):
    done = _ask(study, "participant,time\np7,2026-03-14 08:01\n", path="days/p10")
    assert_one_line_error(done, "Line 2", "'p7'")


def test_names_in_local_time(study):
    table = "participant,time\np10,2026-03-14 08:01\n"
    done = _ask(study, table, "--format", "json", "--recorder-timezone", "Europe/Paris")
    assert json.loads(done.stdout)["coverage"] == 1


def test_a_file_or_a_participant_may_be_spelled_another_way(tmp_path):
    write_files(tmp_path, {"days/Fore\u0302t/20260314_080000.wav": sample("car", 60)})
    cells = [("Forêt", ""), ("FORÊT", "Forêt\\20260314_080000.WAV")]
    table = "participant,file,time\n" + "".join(f"{p},{f},2026-03-14 08:01\n" for p, f in cells)
    rows = rows_in(_ask(tmp_path, table, "--format", "csv").stdout)
    assert [(row["coverage"], row["source"]) for row in rows] == [("1.0", "Forêt")] * 2


def test_places_from_features_and_after_the_prompt(study, tmp_path):
    assert earscape("features", study / "days", "--output", tmp_path / "kept").returncode == 0
    (tmp_path / "prompts.csv").write_text("participant,time\np1,2026-03-14 08:00:20\n")
    flags = ("--at", tmp_path / "prompts.csv", "--before", 0, "--after", 30, "--format", "json")
    audio, features = (
        json.loads(earscape("egocentric", path, *flags).stdout)
        for path in (study / "days", tmp_path / "kept")
    )
    assert audio == features
    assert (audio["scene"], audio["transit_s"], audio["coverage"]) == ("transit", 30, 1)
