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
        "days/p1/20260314_080100.wav": np.r_[sample("music", 30), silence(30)],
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
        ("3", "music", rows[2]["coverage"], "0"),
        ("4", "", "0.0", ""),
    ]
    assert [float(rows[0][f"{label}_s"]) for label in ("in_vehicle", "music", "in_traffic")] == [
        40,
        20,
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
