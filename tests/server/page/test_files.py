"""Files and samples on the page, in Chromium."""

import json
import re
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.server.page.steps import PHONE, choose, colours_in, download, give, is_playing, press
from tests.support.data import rows_in
from tests.support.models import loudness_model
from tests.support.needs import ROOT, program
from tests.support.server import earscape, eventually, running_server
from tests.support.sounds import encoded, forest, noise, sample, saved, saw

JOURNEY = ROOT / "samples/journey.ogg"
MUSIC = ROOT / "samples/music.wav"


def _position_s(page):
    return float(page.get_attribute("#plot", "aria-valuenow"))


def _drop(page, *paths):
    """Drop as the system does, which a page's own events cannot do with a folder."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 250, "data": data})


def test_every_dropped_file_is_analysed_and_a_folder_is_named(server, visit, tmp_path):
    page = visit(server)
    _drop(page, MUSIC, ROOT / "samples/car.wav", tmp_path, ROOT / "samples/wind.wav")
    outcomes = ["Music", "In vehicle", re.compile("This is a folder"), "Wind turbulence"]
    expect(page.locator("#recordings small")).to_have_text(outcomes)
    expect(page.locator("#answer")).to_have_text("Music")
    expect(page.locator("#program b")).to_have_text("Music")
    expect(page.locator("#scores li")).to_have_count(5)
    for fact in ("Wh", "Latency", "-24 dBFS"):
        expect(page.locator("#cost")).to_contain_text(fact)
    eventually(lambda: colours_in(page, "#spectrogram") > 100)

    page.get_by_role("button", name="car.wav").click()
    expect(page.locator("#answer")).to_have_text("In vehicle")
    page.get_by_role("button", name=tmp_path.name).click()
    expect(page.get_by_role("alert")).to_contain_text("earscape scene")
    expect(page.locator("#result")).to_be_hidden()


def test_a_timeline_seeks_downloads_and_gives_its_command(server, visit):
    page = visit(server)
    choose(page, "timeline")
    page.set_input_files("#file", JOURNEY)
    expect(page.locator("#parts span")).to_have_text(["Wind turbulence", "In vehicle", "Music"])
    page.locator("#strip").click()
    assert _position_s(page) == pytest.approx(27, abs=3)
    expect(page.locator("#plot")).to_have_attribute("aria-valuetext", re.compile("In vehicle"))

    expected = server.result("timeline", JOURNEY.read_bytes())["segments"]
    assert json.loads(download(page, "JSON"))["segments"] == expected
    assert [row["label"] for row in rows_in(download(page, "CSV").decode())] == [
        segment["label"] for segment in expected
    ]
    start_s, end_s, label = download(page, "Audacity labels").decode().splitlines()[0].split("\t")
    assert (float(start_s), float(end_s), label) == (0, expected[0]["end_s"], "wind_turbulence")
    assert download(page, "Raven table").startswith(b"Selection\t")
    program("curl")
    output = subprocess.check_output(["sh", "-c", page.inner_text("#curl")], cwd=JOURNEY.parent)
    assert json.loads(output)["segments"] == expected


def test_each_task_has_a_sample_whose_answer_is_in_view_on_a_phone(server, visit):
    page = visit(server, viewport=PHONE)
    press(page, "Try a sample")
    answers = {
        "scene": "In vehicle",
        "timeline": "Longest:",
        "chainsaw": "A chainsaw ran",
        "egocentric": re.compile("quiet room|transit"),
    }
    for task, answer in answers.items():
        choose(page, task)
        expect(page.locator("#invitation")).to_have_text(f"{task}-sample.ogg")
        expect(page.locator("#answer")).to_contain_text(answer)
        expect(page.locator("#headline")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.set_input_files("#file", ROOT / "LICENSE")
    expect(page.locator("#error")).to_be_in_viewport(ratio=1)


def test_chainsaws_and_a_badges_features(server, visit, tmp_path):
    page = visit(server)
    page.set_input_files("#file", ROOT / "samples/forest.ogg")
    choose(page, "chainsaw")
    expect(page.locator("#answer")).to_have_text("A chainsaw ran")
    expect(page.locator("#parts li", has_text="Chainsaw")).to_have_count(1)
    assert colours_in(page, "#curve") > 10

    earscape("features", ROOT / "samples/car.wav", "--output", tmp_path / "shift.csv")
    page.set_input_files("#file", tmp_path / "shift.csv")
    expect(page.get_by_role("alert")).to_contain_text("choose Wearable")
    choose(page, "egocentric")
    expect(page.locator("#answer")).to_have_text("Transit")
    expect(page.locator("#spectrogram")).to_be_hidden()
    expect(page.locator("#play")).to_be_hidden()
    expect(page.locator("#pointed")).to_contain_text("no sound")
    expect(page.locator("#notices")).to_be_hidden()


def test_a_late_event_plays_from_the_servers_excerpt_until_another_file(server, visit):
    night = np.r_[np.tile(forest(20), 12), saw(12), forest(10)]
    page = visit(server)
    choose(page, "chainsaw")
    give(page, encoded(night, "mp3", "libmp3lame", 16000, vbr=True, seekable=False), "night.mp3")
    with page.expect_response("**/web/sound?*") as excerpt:
        page.locator("#parts li", has_text="Chainsaw").get_by_role("button").click()
    eventually(lambda: is_playing(page))
    press(page, "Pause")
    start_s = float(re.search(r"start_s=([\d.]+)", excerpt.value.url)[1])
    heard_s = start_s + page.locator("#player").evaluate(
        "(audio) => audio.played.length ? audio.played.start(0) : audio.currentTime"
    )
    assert heard_s == pytest.approx(240, abs=3)  # the event starts with its first window

    press(page, "Play")
    eventually(lambda: is_playing(page))
    give(page, b"no sound at all")
    expect(page.get_by_role("alert")).to_contain_text("not audio")
    assert not is_playing(page)


def test_the_model_is_kept_for_each_task(visit, tmp_path):
    loudness_model(tmp_path)
    with running_server("--models", tmp_path) as server:
        page = visit(server)
        page.select_option("#model", "loudness:1")
        choose(page, "chainsaw")
        expect(page.locator("#model")).to_have_value(re.compile("^chainsaw:"))
        choose(page, "scene")
        give(page, saved(noise(2, level=0.3)))
        expect(page.locator("#answer")).to_have_text("Loud")


def test_an_hour_on_a_phone_in_the_dark_and_zoomed_in(server, visit, tmp_path):
    minute = np.r_[sample("car", 15), sample("music", 15), sample("wind", 15), sample("music", 15)]
    (tmp_path / f"{'long' * 40}.wav").write_bytes(saved(np.tile(minute, 60)))
    page = visit(server, viewport={"width": 360, "height": 740}, color_scheme="dark")
    choose(page, "timeline")
    with page.expect_response("**/web/spectrogram*", timeout=120_000) as whole:
        page.set_input_files("#file", next(tmp_path.iterdir()))
    expect(page.locator("#parts li")).to_have_count(100)
    press(page, "Show more")
    expect(page.locator("#parts li")).to_have_count(200)
    eventually(lambda: colours_in(page, "#spectrogram") > 100, 60)
    assert whole.value.ok
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 22, 21)")

    page.locator("#parts button").nth(2).click()
    eventually(lambda: is_playing(page))
    press(page, "Pause")
    assert page.locator("#player").evaluate("(audio) => audio.duration") == 3600  # no upload
    with page.expect_response(re.compile(r"spectrogram\?start_s=0&end_s=\d{3}\b")) as close_up:
        for _ in range(4):
            page.locator("#plot").press("+")
    assert close_up.value.ok
    expect(page.locator("#axis span")).to_have_text(["0:00", "0:56", "1:53", "2:49", "3:45"])
    press(page, "Later")
    expect(page.locator("#axis span").first).to_have_text("1:53")


def test_by_keyboard_alone(server, visit):
    page = visit(server)
    with page.expect_file_chooser() as chooser:
        for key in ("Tab", "Tab", "ArrowRight", "Tab"):
            page.keyboard.press(key)
        # Keys can overtake the order to catch the chooser; a question to the page cannot.
        expect(page.locator("#file")).to_be_focused()
        page.keyboard.press("Enter")
    chooser.value.set_files(JOURNEY)
    expect(page.locator("#parts li")).to_have_count(3)
    for key in ("Tab", "Tab", "Tab", "Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert _position_s(page) == 2


def test_errors_are_in_plain_words(visit, tmp_path):
    with running_server() as server:
        page = visit(server)
        page.set_input_files("#file", ROOT / "README.md")
        expect(page.get_by_role("alert")).to_contain_text("This is not audio")
        (tmp_path / "gone.wav").write_bytes(MUSIC.read_bytes())
        page.set_input_files("#file", tmp_path / "gone.wav")
        eventually(lambda: colours_in(page, "#spectrogram") > 100, 60)
        expect(page.locator("#notices")).to_be_hidden()
        (tmp_path / "gone.wav").unlink()
        choose(page, "timeline")
        expect(page.get_by_role("alert")).to_contain_text("The file cannot be read")
    page.set_input_files("#file", MUSIC)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


def test_a_key_is_asked_for_and_names_stay_text(visit, tmp_path):
    key = "s3cret/+==()"
    label = "<img src=x>"
    name = "=$(touch ran)'<img src=x>{1,2};\"é.wav"
    loudness_model(tmp_path / "models", labels=("faint", label))
    (tmp_path / name).write_bytes(saved(noise(2, level=0.3)))
    with running_server("--models", tmp_path / "models", EARSCAPE_API_KEYS=key) as server:
        for route in ("spectrogram", "sound", "report", "export"):
            assert server.http.post(f"/web/{route}", content=MUSIC.read_bytes()).status_code == 401
        page = visit(server)
        expect(page.locator("#key")).to_be_focused()
        expect(page.locator("dialog label")).to_have_css("outline-style", "none")
        press(page, "Cancel")
        expect(page.get_by_role("alert")).to_contain_text("needs an API key")
        press(page, "Try again")
        for attempt, hint in (("wrong", "kept until"), (key, "refused")):
            expect(page.get_by_role("dialog")).to_contain_text(hint)
            page.get_by_label("API key", exact=True).fill(attempt)
            page.keyboard.press("Enter")
        page.select_option("#model", "loudness:1")
        page.set_input_files("#file", tmp_path / name)
        expect(page.locator("#answer")).to_have_text(label)
        expect(page.locator("#invitation")).to_have_text(name)
        expect(page.locator("main img")).to_have_count(0)
        assert rows_in(download(page, "CSV").decode("utf-8-sig"))[0]["file"] == f"'{name}"

        command = page.inner_text("#curl")
        assert key not in command
        output = subprocess.check_output(
            ["env", f"EARSCAPE_API_KEY={key}", "sh", "-c", command], cwd=tmp_path
        )
        assert json.loads(output)["label"] == label
        assert not (tmp_path / "ran").exists()

        press(page, "Use the microphone")
        expect(page.locator("#detail")).to_contain_text("Since")
