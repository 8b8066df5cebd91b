import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from earscape.features.overview import Overview
from tests.support.data import rows_in
from tests.support.models import loudness_model
from tests.support.needs import ROOT, program
from tests.support.server import earscape, eventually, running_server
from tests.support.sounds import noise, sample, saved

JOURNEY, MUSIC = ROOT / "samples/journey.ogg", ROOT / "samples/music.wav"
SHADES = """() => {
    const canvas = document.getElementById("spectrogram");
    const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(image.data).size;
}"""
POSITION = "document.getElementById('player').currentTime"


def _choose(page, task):
    page.locator(f"label:has([value={task}])").click()


def _download(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return Path(download.value.path()).read_text()


def test_a_dropped_file(server, record):
    page = record(server)
    transfer = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "tune.wav"));
            return transfer;
        }""",
        list(saved(sample("music", 2))),
    )
    page.dispatch_event("#source", "drop", {"dataTransfer": transfer})
    expect(page.locator("#answer")).to_have_text("Music")
    expect(page.locator("#program b")).to_have_text("Music")
    expect(page.locator("#scores li")).to_have_count(5)
    expect(page.locator("#cost")).to_contain_text("Wh")
    expect(page.locator("#cost")).to_contain_text("Latency")
    eventually(lambda: page.evaluate(SHADES) > 100)


def test_a_timeline_seeks_downloads_and_gives_its_command(server, record):
    page = record(server)
    _choose(page, "timeline")
    page.set_input_files("#file", JOURNEY)
    expect(page.locator("#parts span")).to_have_text(["Wind turbulence", "In vehicle", "Music"])
    page.locator("#strip").click()
    assert page.evaluate(POSITION) == pytest.approx(27, abs=3)
    expect(page.locator("#plot")).to_have_attribute("aria-valuetext", re.compile("In vehicle"))

    expected = server.result("timeline", JOURNEY.read_bytes())["segments"]
    assert json.loads(_download(page, "JSON"))["segments"] == expected
    assert [row["label"] for row in rows_in(_download(page, "CSV"))] == [
        s["label"] for s in expected
    ]
    assert (
        _download(page, "Audacity").splitlines()[0]
        == f"0\t{expected[0]['end_s']:g}\twind_turbulence"
    )
    program("curl")
    output = subprocess.check_output(["sh", "-c", page.inner_text("#curl")], cwd=JOURNEY.parent)
    assert json.loads(output)["segments"] == expected


def test_chainsaws_and_a_badges_features(server, record, tmp_path):
    page = record(server)
    page.set_input_files("#file", ROOT / "samples/forest.ogg")
    _choose(page, "chainsaw")
    expect(page.locator("#answer")).to_have_text("A chainsaw ran")
    expect(page.locator("#parts li")).to_have_count(1)
    earscape("features", ROOT / "samples/car.wav", "--output", tmp_path / "shift.csv")
    _choose(page, "egocentric")
    page.set_input_files("#file", tmp_path / "shift.csv")
    expect(page.locator("#answer")).to_have_text("Transit")
    expect(page.locator("#spectrogram")).to_be_hidden()
    expect(page.locator("#player")).to_be_hidden()


def test_the_microphone_is_heard_unprocessed(server, record):
    page = record(server)
    page.evaluate("""() => {
        const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
        navigator.mediaDevices.getUserMedia = async (wish) => (window.stream = await ask(wish));
    }""")
    page.get_by_role("button", name="Use the microphone").click()
    expect(page.locator("#answer")).to_have_text("Music")
    settings = page.evaluate("stream.getTracks()[0].getSettings()")
    for name in ("noiseSuppression", "echoCancellation", "autoGainControl"):
        assert settings[name] is False
    assert page.evaluate(SHADES) > 50
    page.get_by_role("button", name="Stop listening").click()
    expect(page.locator("#cost")).to_contain_text("Wh")
    assert page.evaluate("stream.getTracks()[0].readyState") == "ended"
    assert "music" in json.loads(_download(page, "JSON"))["seconds_by_label"]


def test_an_hour_on_a_phone_in_the_dark(server, record, tmp_path):
    minute = np.r_[sample("car", 15), sample("music", 15), sample("wind", 15), sample("music", 15)]
    (tmp_path / f"{'long' * 40}.wav").write_bytes(saved(np.tile(minute, 60)))
    page = record(server, viewport={"width": 360, "height": 740}, color_scheme="dark")
    _choose(page, "timeline")
    page.set_input_files("#file", next(tmp_path.iterdir()))
    expect(page.locator("#parts li")).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#parts li")).to_have_count(200)
    eventually(lambda: page.evaluate(SHADES) > 100, 60)
    assert page.evaluate("document.getElementById('spectrogram').width") <= 2000
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 22, 21)")


def test_by_keyboard_alone(server, record):
    page = record(server)
    with page.expect_file_chooser() as chooser:
        for key in ("Tab", "Tab", "ArrowRight", "Tab"):
            page.keyboard.press(key)
        # Keys can overtake the order to catch the chooser; a question to the page cannot.
        expect(page.locator("#file")).to_be_focused()
        page.keyboard.press("Enter")
    chooser.value.set_files(JOURNEY)
    expect(page.locator("#parts li")).to_have_count(3)
    for key in ("Tab", "Tab", "Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert page.evaluate(POSITION) == 2


def test_errors_are_in_plain_words(record):
    with running_server() as server:
        page = record(server)
        page.set_input_files("#file", ROOT / "README.md")
        expect(page.get_by_role("alert")).to_contain_text("This is not audio")
        page.set_input_files("#file", MUSIC)
        expect(page.get_by_role("alert")).to_be_hidden()
    page.set_input_files("#file", MUSIC)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_a_key_is_asked_for_and_names_stay_text(record, tmp_path):
    key, label, name = "s3cret/+==", "<img src=x>", "=$(touch ran)'<img src=x>{1,2}.wav"
    loudness_model(tmp_path / "models", labels=("faint", label))
    (tmp_path / name).write_bytes(saved(noise(2, level=0.3)))
    with running_server("--models", tmp_path / "models", EARSCAPE_API_KEYS=key) as server:
        assert server.http.post("/web/spectrogram", content=MUSIC.read_bytes()).status_code == 401
        page = record(server)
        for attempt, hint in (("wrong", "kept until"), (key, "refused")):
            expect(page.get_by_role("dialog")).to_contain_text(hint)
            page.get_by_label("API key", exact=True).fill(attempt)
            page.keyboard.press("Enter")
        page.select_option("#model", "loudness:1")
        page.set_input_files("#file", tmp_path / name)
        expect(page.locator("#answer")).to_have_text(label)
        expect(page.locator("#invitation")).to_have_text(name)
        expect(page.locator("main img")).to_have_count(0)
        assert rows_in(_download(page, "CSV"))[0]["file"] == f"'{name}"

        command = page.inner_text("#curl")
        assert key not in command
        output = subprocess.check_output(
            ["env", f"EARSCAPE_API_KEY={key}", "sh", "-c", command], cwd=tmp_path
        )
        assert json.loads(output)["label"] == label
        assert not (tmp_path / "ran").exists()

        page.get_by_role("button", name="Use the microphone").click()
        expect(page.locator("#detail")).to_contain_text("Since")


@pytest.mark.parametrize("block", [7, 999, 50_000])
def test_the_spectrogram_keeps_its_times_however_long(block):
    frames, overview = np.zeros((20_000, 96), np.float32), Overview()
    frames[15_000:] = 5
    for start in range(0, len(frames), block):
        overview.push(frames[start : start + block])
    columns = np.frombuffer(overview.shades(), np.uint8).reshape(-1, 96)[:, 0]
    assert 1000 <= len(columns) <= 2000
    assert np.argmax(columns > 200) * overview.column_s == pytest.approx(300, abs=overview.column_s)
