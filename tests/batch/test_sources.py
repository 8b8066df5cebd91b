"""Who recorded each file, where and when, and the totals that follow from that."""

import gzip
import json

import numpy as np
import pytest

from tests.support.data import rows_in, write_files
from tests.support.deployments import START, name_at, seconds_in
from tests.support.models import ward_model
from tests.support.server import assert_one_line_error, earscape
from tests.support.sounds import forest, sample, saved, saw, silence

SITES = """\
Folder;Name;Latitude;Longitude;Time zone;Clock error (s);Group
card1;=Ridge;4,96;117,8;Asia/Kuching;90;logged
card2;=Ridge;4,96;117,8;+8;;logged
RIVER;River;;;;;old growth
"""


def with_guano(samples, text):
    body = f"GUANO|Version: 1.0\n{text}\n".encode().ljust(200)
    content = saved(samples)[8:] + b"guan" + len(body).to_bytes(4, "little") + body
    return b"RIFF" + len(content).to_bytes(4, "little") + content


def ward_table(*values, first_s=0):
    """Return features with 5 s of each value."""
    rows = (f"{first_s + n / 100:.2f},{x},{x}" for n, x in enumerate(np.repeat(values, 500)))
    return "\n".join(["frameTime,pitch_sma,mfcc_sma[1]", *rows]).encode()


@pytest.fixture(scope="module")
def trip(tmp_path_factory):
    felling = forest(30) + np.r_[silence(10), saw(10), silence(10)]
    stated = "Timestamp: 2026-03-14T05:30:00-05:00\nSerial: SM042\nLoc Position: -3.1 -60.02"
    files = {
        "cards/card1/day1/20260314_235950.wav": felling,
        "cards/card2/20260316_120000.wav": np.r_[forest(20), silence(40)],
        "cards/river/x_20260314_053000.wav": with_guano(felling, stated),
        "sites.csv": SITES.encode(),
    }
    return write_files(tmp_path_factory.mktemp("trip"), files)


def _run(trip, *flags):
    return earscape("chainsaw", "cards", "--sources", "sites.csv", *flags, cwd=trip)


def test_a_table_gives_names_positions_zones_clock_errors_and_groups(trip):
    done = _run(trip, "--format", "json")
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(r["source"], r["start_time"], *r["recorder"].values()) for r in results] == [
        ("=Ridge", "2026-03-14T23:58:20+08:00", None, 4.96, 117.8),
        ("=Ridge", "2026-03-16T12:00:00+08:00", None, 4.96, 117.8),
        ("River", "2026-03-14T05:30:00-05:00", "SM042", -3.1, -60.02),
    ]
    assert "Assumed" not in done.stderr
    assert "not used" not in done.stderr


def test_an_assumed_zone_is_said_once(trip):
    assert earscape("scene", trip / "cards").stderr.count("Assumed UTC for 2 files") == 1


def test_totals_by_source_and_by_day(trip):
    ridge, river = rows_in(_run(trip, "--by", "source", "--format", "csv").stdout)
    assert (ridge["source"], ridge["group"], ridge["recorded_s"]) == ("'=Ridge", "logged", "90.0")
    assert float(ridge["silent_s"]) == pytest.approx(40, abs=1)
    assert float(river["chainsaw_s"]) == pytest.approx(10, abs=5)
    parts = ("chainsaw_s", "environment_s", "silent_s", "unknown_s")
    assert sum(float(ridge[name]) for name in parts) == pytest.approx(90)
    days = rows_in(_run(trip, "--by", "day", "--timezone", "UTC", "--format", "csv").stdout)
    assert [(row["day"], row["events"]) for row in days] == [
        ("2026-03-14", "1"),
        ("2026-03-16", "0"),
        ("2026-03-14", "1"),
    ]


def test_events_as_geojson(trip):
    features = json.loads(_run(trip, "--format", "geojson").stdout)["features"]
    assert [(f["geometry"]["coordinates"], f["properties"]["source"]) for f in features] == [
        ([117.8, 4.96], "=Ridge"),
        ([-60.02, -3.1], "River"),
    ]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("a,91,0,", "Line 2: latitude"),
        ("a,4,,", "Line 2 needs both"),
        ("a,,,Borneo", "Line 2: There is no time zone"),
        ("a,,,\nA,,,", "Line 3 repeats line 2"),
    ],
)
def test_a_wrong_row_is_refused(trip, tmp_path, row, words):
    (tmp_path / "t.csv").write_text(f"source,lat,lon,zone\n{row}\n")
    assert_one_line_error(earscape("scene", trip / "cards", "--sources", tmp_path / "t.csv"), words)


def test_odd_clocks_are_named_and_nothing_is_dropped(tmp_path):
    names = [name_at(0), name_at(3), "19700101_000007.wav", "take.wav"]
    folder = write_files(tmp_path, dict.fromkeys(names, sample("car")))
    done = earscape("timeline", folder, "--by", "day", "--format", "csv")
    for name, words in zip(names[1:], ("overlaps", "reset", "No time"), strict=True):
        assert any(name in line and words in line for line in done.stderr.splitlines())
    assert {row["day"]: row["recorded_s"] for row in rows_in(done.stdout)} == {
        "1970-01-01": "6.0",
        "2026-03-14": "12.0",
        "": "6.0",
    }


def test_the_hour_that_happens_twice_is_two_rows(tmp_path):
    files = dict.fromkeys(["20261025_005957.wav", "20261025_013000.wav"], sample("car"))
    flags = ("--by", "hour", "--timezone", "Europe/Paris", "--format", "csv")
    rows = rows_in(earscape("timeline", write_files(tmp_path, files), *flags).stdout)
    assert [(row["hour"][11:], row["in_vehicle_s"]) for row in rows] == [
        ("02:00:00.000+02:00", "3.0"),
        ("02:00:00.000+01:00", "9.0"),
    ]


def test_rest_and_python_take_the_time_from_the_file(server, client, engine, trip):
    path = trip / "cards/river/x_20260314_053000.wav"
    for result in (engine.scene(path), client.scene(path)):
        assert result.start_time.isoformat() == "2026-03-14T05:30:00-05:00"
        assert result.recorder.serial == "SM042"
    assert server.result("scene", path.read_bytes())["start_time"] == "2026-03-14T05:30:00-05:00"
    form = {"file": ("20260314T053000+1000_REC.wav", saved(sample("car")))}
    answer = server.http.post("/v1/timeline", files=form).json()
    assert answer["segments"][0]["start_time"] == "2026-03-14T05:30:00+10:00"


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    """Two badges that kept 20 s of each minute, in TILES's layout. One wearer moves each time."""
    root = tmp_path_factory.mktemp("ward")
    ward_model(root / "models")
    ward_model(root / "models", "centred", subtracts_participant_mean=True)
    files = {"groups.csv": b"participant,group,file\nnurse,day,nurse\nclerk,night,clerk\n"}
    for minute in range(12):
        name = f"{round(START.timestamp() + 60 * minute)}000.csv.gz"
        files[f"nurse/{name}"] = gzip.compress(ward_table(*[(-1) ** minute] * 4))
        files[f"clerk/{name}"] = gzip.compress(ward_table(*[3 + minute // 6] * 4))
    return write_files(root, files)


def _study(ward, *arguments, model="ward"):
    done = earscape(*arguments, "--models", "models", "--model", model, "--format", "csv", cwd=ward)
    assert done.returncode == 0, done.stderr
    return rows_in(done.stdout)


def test_change_rates_go_on_across_files(ward):
    expected = {"clerk": 0, "nurse": round(11 / 12, 6)}
    for command in (
        ("change-rates", "groups.csv"),
        ("change-rates", "nurse", "clerk"),
        ("egocentric", "nurse", "clerk", "--by", "source"),
    ):
        rows = _study(ward, *command)
        assert {row["source"]: float(row["change_rate"]) for row in rows} == expected
    assert (rows[0]["bedside_to_desk"], rows[0]["desk_to_bedside"]) == ("6", "5")


def test_each_source_gets_its_own_mean(ward):
    rows = _study(ward, "egocentric", "nurse", "clerk", "--by", "source", model="centred")
    assert [(row["desk_s"], row["bedside_s"]) for row in rows] == [("120.0", "120.0")] * 2


def test_frames_in_unix_time_are_not_added_to_the_names_time(ward, tmp_path):
    table = ward_table(1, -1, first_s=START.timestamp() + 3)
    write_files(tmp_path, {name_at(0, ".csv"): table})
    rows = _study(ward, "egocentric", tmp_path)
    assert [seconds_in(row["start_time"]) for row in rows] == [3, 8]
    (hour,) = _study(ward, "egocentric", tmp_path, "--by", "hour")
    assert (hour["hour"][:13], hour["recorded_s"]) == ("2026-03-14T05", "10.0")


def test_features_keep_their_clock_times(trip, tmp_path):
    def starts(*arguments):
        lines = earscape("egocentric", *arguments, "--format", "json").stdout.splitlines()
        return [seconds_in(json.loads(line)["segments"][0]["start_time"]) for line in lines]

    earscape("features", trip / "cards", "--output", tmp_path / "kept")
    assert len(list(tmp_path.rglob("*.npy"))) == 3
    assert starts(tmp_path / "kept") == (expected := starts(trip / "cards"))
    earscape("features", trip / "cards/river/x_20260314_053000.wav", "--output", tmp_path / "a.csv")
    assert starts(tmp_path / "a.csv") == expected[-1:]
