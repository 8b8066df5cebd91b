import csv
import io
import json
from importlib.metadata import version

import pytest

from tests.support.needs import ROOT
from tests.support.server import assert_one_line_error, earscape
from tests.support.sounds import SAMPLES, encoded, sample

WIND, JOURNEY = ROOT / "samples/wind.wav", ROOT / "samples/journey.ogg"


@pytest.mark.parametrize("task", ["scene", "timeline", "chainsaw", "egocentric"])
def test_json_is_the_rest_response_plus_the_file(server, task):
    start = "2026-03-14T05:30:00Z"
    for path in (WIND, JOURNEY):
        done = earscape(task, path, "--format", "json", "--gain-db", -3, "--start-time", start)
        expected = server.result(task, path.read_bytes(), gain_db=-3, start_time=start)
        added = {"usage": 0, "file": str(path), "source": "samples"}
        assert json.loads(done.stdout) | {"usage": 0} == expected | added


def test_the_table_and_the_csv_have_a_row_for_each_segment():
    rows = list(
        csv.DictReader(io.StringIO(earscape("timeline", JOURNEY, "--format", "csv").stdout))
    )
    assert [row["label"] for row in rows] == list(SAMPLES.values())
    header, *lines = earscape("timeline", JOURNEY).stdout.splitlines()
    assert [line[header.index("label") :].split()[0] for line in lines] == list(SAMPLES.values())


def test_standard_input():
    done = earscape("scene", "-", "--format", "json", stdin=encoded(sample("music"), "ipod", "aac"))
    assert json.loads(done.stdout)["label"] == "music"


def test_decoders_keep_their_remarks_to_themselves():
    joined = encoded(sample("music"), "mp3", "libmp3lame") * 2
    done = earscape("scene", "-", stdin=joined)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_bad_file_is_reported_and_the_rest_are_done(tmp_path):
    done = earscape("scene", tmp_path / "absent.wav", WIND)
    assert done.returncode == 1
    assert "absent.wav: No such file" in done.stderr.splitlines()[0]
    assert "wind_turbulence" in done.stdout


def test_a_files_name_stays_text(tmp_path):
    name = "=1+1\x1b[2J.wav"
    (tmp_path / name).write_bytes(WIND.read_bytes())
    assert "\x1b" not in earscape("scene", name, cwd=tmp_path).stdout
    sheet = earscape("scene", name, "--format", "csv", cwd=tmp_path).stdout
    assert sheet.splitlines()[1].startswith("'=1+1")


def test_output_never_replaces_a_file(tmp_path):
    output = tmp_path / "scenes.csv"
    assert earscape("scene", WIND, "--format", "csv", "--output", output).returncode == 0
    assert_one_line_error(earscape("scene", JOURNEY, "--output", output), "already exists")
    assert "wind.wav,wind_turbulence" in output.read_text()


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["--gain-db", "loud"], "--gain-db"),
        (["--gain-db", "400"], "gain_db"),
        (["--format", "xml"], "--format"),
        (["--model", "nothing", WIND], "no model"),
        (["--output", "absent/out.csv"], "No such file"),
    ],
)
def test_a_wrong_option(arguments, word):
    assert_one_line_error(earscape("scene", WIND, *arguments), word)


def test_the_version():
    assert earscape("--version").stdout == f"earscape {version('earscape')}\n"
