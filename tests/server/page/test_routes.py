"""What the server tells the page, without a browser."""

import base64
import io
import json

import numpy as np
import pytest
import soundfile

from earscape.features.overview import Overview
from tests.support.data import rows_in
from tests.support.models import loudness_model, ward_model
from tests.support.server import assert_problem, earscape, running_server
from tests.support.sounds import RATE, encoded, forest, noise, sample, saved, saw, silence

FORMS = {
    "vbr mp3": lambda x: encoded(x, "mp3", "libmp3lame", 16000, vbr=True),
    "aiff": lambda x: saved(x, form="AIFF"),
    "caf": lambda x: saved(x, form="CAF"),
    "alac": lambda x: encoded(x, "ipod", "alac", 44100),
    "adpcm": lambda x: saved(x, subtype="IMA_ADPCM"),
}


@pytest.fixture(scope="module")
def toy_server(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    loudness_model(models, unknown_above=1, unknown_threshold=0.5)
    ward_model(models, unknown_above=5, unknown_threshold=0.5)
    with running_server("--models", models) as server:
        yield server


def _post(server, route, body, **options):
    response = server.http.post(f"/web/{route}", content=body, params=options)
    assert response.status_code == 200, response.text
    return response


def _report(server, task, result):
    return _post(server, "report", json.dumps(result), task=task).json()


def _ward_table(*bursts):
    """Return a badge's features: 20 s for each burst's start and value."""
    lines = (f"{at + n / 100:.2f},{value},{value}" for at, value in bursts for n in range(2000))
    return "\n".join(["frameTime,pitch_sma,mfcc_sma[1]", *lines]).encode()


def test_a_dead_microphones_time_is_not_called_quiet(server):
    result = server.result("chainsaw", saved(np.r_[forest(10), silence(590)]))
    report = _report(server, "chainsaw", result)
    (dead,) = [part for part in report["parts"] if part["kind"] == "silent"]
    assert (dead["start_s"], dead["end_s"]) == (pytest.approx(10, abs=1.5), 600)
    assert report["answer"].startswith("No chainsaw in the 0:")
    assert "was not heard" in report["sentences"][1]
    assert report["curve"]["scores"][-1] is None


def test_near_misses_are_high_scores_outside_events(server):
    result = server.result("chainsaw", saved(np.r_[forest(20), saw(12), forest(30)]))
    threshold = result["threshold"]
    for number, window in enumerate(result["windows"]):
        in_event = window["probability"] >= threshold and 15 < number < 35
        window["probability"] = window["probability"] if in_event else 0
    result["windows"][5]["probability"] = 0.4 * threshold
    result["windows"][50]["probability"] = 0.9 * threshold
    report = _report(server, "chainsaw", result)
    assert [part["kind"] for part in report["parts"]] == ["label", "near_miss"]
    assert report["parts"][1]["start_s"] == result["windows"][50]["start_s"]
    assert report["sentences"] == ["1 event in 1:02.", "1 near miss."]
    assert report["curve"]["threshold"] == threshold
    assert len(report["curve"]["scores"]) == len(result["windows"])


@pytest.mark.parametrize("task", ["scene", "timeline", "egocentric"])
def test_an_unknown_sound_has_no_label_on_the_page_or_in_downloads(toy_server, task):
    if task == "egocentric":
        result = toy_server.result(task, _ward_table((0, 9)), model="ward")
    else:
        result = toy_server.result(task, saved(noise(10, level=0.2)), model="loudness", gain_db=40)
    report = _report(toy_server, task, result)
    assert report["answer"] == "Unknown sound"
    assert {part["kind"] for part in report["parts"]} <= {"unknown"}
    labels = _post(toy_server, "export", json.dumps(result), task=task, name="a", format="audacity")
    assert {line.split("\t")[2] for line in labels.text.splitlines()} == {"unknown"}


def test_gaps_in_one_scene_or_place_are_no_changes(server, toy_server):
    car = sample("car", 10)
    result = server.result("timeline", saved(np.r_[car, silence(10), car]))
    report = _report(server, "timeline", result)
    assert result["summary"]["change_rate"] == 0
    assert (report["answer"], report["sentences"][0]) == ("In vehicle", "0 changes in 0:30.")
    assert [part["kind"] for part in report["parts"]] == ["label", "silent", "label"]

    result = toy_server.result("egocentric", _ward_table((100, 1), (200, 1)), model="ward")
    report = _report(toy_server, "egocentric", result)
    assert report["sentences"][0].startswith("0 changes of place")
    assert [(p["start_s"], p["end_s"]) for p in report["parts"]] == [(100, 120), (200, 220)]
    assert (report["start_s"], report["end_s"]) == (100, 220)


NO_ZONE = pytest.mark.xfail(
    reason="The command takes a name's time without a zone for UTC; the API leaves it without one.",
    strict=True,
)


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("timeline", "microphone_20260314T090000Z.wav"),
        ("chainsaw", "microphone_20260314T090000Z.wav"),
        pytest.param("chainsaw", "20260314_090000.wav", marks=NO_ZONE),
    ],
)
def test_downloads_are_the_commands(server, tmp_path, task, name):
    (tmp_path / name).write_bytes(saved(np.r_[forest(10), saw(12), sample("music", 10)]))
    result = server.http.post(f"/v1/{task}", files={"file": (name, (tmp_path / name).read_bytes())})
    table = _post(server, "export", result.content, task=task, name=name, format="csv").text
    command = earscape(task, name, "--format", "csv", cwd=tmp_path).stdout
    ours, theirs = (rows_in(text) for text in (table, command))
    # A browser does not tell a file's folder, which is a row's source.
    assert [row | {"source": ""} for row in ours] == [row | {"source": ""} for row in theirs]
    assert ours[0]["start_time"].startswith("2026-03-14T09:00")


@pytest.mark.parametrize("form", FORMS)
def test_an_excerpt_is_of_the_very_moment_in_every_format(server, form):
    # A quiet stretch, then a loud one, so that the bit rate varies.
    sound = np.r_[silence(15), noise(15, level=0.02), silence(2), noise(1, level=0.2), silence(2)]
    excerpt = _post(server, "sound", FORMS[form](sound), start_s=31)
    samples, rate_hz = soundfile.read(io.BytesIO(excerpt.content))
    assert np.argmax(abs(samples) > 0.1) / rate_hz == pytest.approx(1, abs=0.03)


def test_an_excerpt_is_of_the_channel_asked_for_and_of_bounded_length(server):
    stereo = saved(np.c_[noise(200, level=0.2), noise(200, 1, level=0.02)])
    samples, rate_hz = soundfile.read(io.BytesIO(_post(server, "sound", stereo, channel=1).content))
    assert len(samples) == 180 * rate_hz
    assert samples.std() == pytest.approx(0.02, rel=0.1)


def test_a_close_up_has_its_spans_times_and_levels(server):
    sound = saved(np.r_[noise(50, level=0.01), noise(50, level=0.1)])
    picture = _post(server, "spectrogram", sound, start_s=45, end_s=55).json()
    levels = np.array(picture["levels_dbfs"])
    assert len(base64.b64decode(picture["shades"])) == len(levels) * picture["bands"]
    assert (picture["start_s"], picture["column_s"]) == (45, 0.02)
    assert np.argmax(levels > -30) * 0.02 == pytest.approx(5, abs=0.02)
    assert (levels[:200].mean(), levels[300:].mean()) == pytest.approx((-40, -20), abs=0.3)


@pytest.mark.parametrize("block_s", [0.137, 19.98, 1000])
def test_the_spectrogram_keeps_its_times_however_long(block_s):
    samples = np.r_[noise(300, level=0.001), noise(100, level=0.3)]
    overview = Overview()
    block = round(block_s * RATE)
    for start in range(0, len(samples), block):
        overview.push(samples[start : start + block])
    columns = np.frombuffer(overview.shades(), np.uint8).reshape(-1, 96)[:, 90]
    assert 1000 <= len(columns) <= 2000
    assert np.argmax(columns > 200) * overview.column_s == pytest.approx(300, abs=overview.column_s)


@pytest.mark.parametrize(
    ("route", "options", "status", "code"),
    [
        ("report", {"task": "scene"}, 422, "invalid_option"),
        ("report", {"task": "none"}, 422, "invalid_option"),
        ("export", {"task": "scene", "name": "a", "format": "pdf"}, 422, "invalid_option"),
        ("spectrogram", {"start_s": 2, "end_s": 1}, 422, "invalid_option"),
        ("sound", {"start_s": "nan"}, 422, "invalid_option"),
        ("sound", {"channel": 3}, 422, "invalid_option"),
        ("sound", {"start_s": 60}, 400, "empty_audio"),
    ],
)
def test_a_wrong_request_is_refused(server, route, options, status, code):
    response = server.http.post(f"/web/{route}", content=saved(noise(1)), params=options)
    assert_problem(response, status, code)
