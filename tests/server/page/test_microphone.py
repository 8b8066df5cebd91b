"""The microphone on the page, in Chromium."""

import json
import re
import signal

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.server.page.steps import (
    PHONE,
    choose,
    colours_in,
    download,
    give,
    open_wired_microphone,
    press,
    speak,
)
from tests.support.server import free_port, running_server
from tests.support.sounds import forest, sample, saw, silence

STRIP_COLOUR = """(share) => {
    const canvas = document.getElementById("strip");
    return [...canvas.getContext("2d").getImageData(share * canvas.width, 1, 1, 1).data];
}"""
NOT_HEARD = [223, 227, 225, 255]


def _is_closed(page):
    return page.evaluate("rig.track.readyState") == "ended"


def _shown(page):
    return [page.inner_text(part) for part in ("#headline", ".columns")]


def test_the_microphone_is_heard_unprocessed(server, visit):
    page = visit(server)
    choose(page, "timeline")
    press(page, "Use the microphone")
    expect(page.locator("#answer")).to_have_text("Music")
    expect(page.locator("#detail")).to_contain_text("Level")
    expect(page.locator("#scores li")).to_have_count(5)
    settings = page.evaluate("rig.track.getSettings()")
    for name in ("noiseSuppression", "echoCancellation", "autoGainControl"):
        assert settings[name] is False
    assert colours_in(page, "#spectrogram") > 50
    press(page, "Stop listening")
    assert _is_closed(page)
    expect(page.locator("#cost")).to_be_visible()
    expect(page.locator("#cost")).to_contain_text("Wh")
    assert "music" in json.loads(download(page, "JSON"))["summary"]["seconds_by_label"]


@pytest.mark.parametrize(("before_s", "after_s"), [(0, 0), (24, 36)])
def test_a_stopped_microphone_shows_what_a_file_does(server, visit, before_s, after_s):
    background = forest(60)
    page = visit(server)
    choose(page, "chainsaw")
    open_wired_microphone(page)
    speak(page, np.r_[background[: 16000 * before_s], saw(10), background[: 16000 * after_s]])
    press(page, "Stop listening")
    expect(page.locator("#answer")).to_have_text("A chainsaw ran")
    (event,) = json.loads(download(page, "JSON"))["events"]
    assert event["start_s"] == pytest.approx(before_s, abs=3)

    from_microphone = [*_shown(page), download(page, "Audacity labels")]
    give(page, download(page, "The recording"), "again.wav")
    expect(page.locator("#curl")).to_contain_text("again.wav")
    assert [*_shown(page), download(page, "Audacity labels")] == from_microphone


def test_muting_is_drawn_as_the_server_tells_it_and_the_task_may_change(server, visit):
    page = visit(server)
    choose(page, "egocentric")
    open_wired_microphone(page)
    speak(page, silence(10.5))
    expect(page.locator("#answer")).to_have_text("Nothing is heard")
    speak(page, sample("car", 10))
    expect(page.locator("#answer")).to_have_text("Transit")
    speak(page, silence(10))
    expect(page.locator("#answer")).to_have_text("Nothing is heard")
    colours = [page.evaluate(STRIP_COLOUR, share) for share in (0.2, 0.55, 0.95)]
    assert [colour == NOT_HEARD for colour in colours] == [True, False, True]

    choose(page, "timeline")
    expect(page.locator("#answer")).to_have_text("Listening…")
    speak(page, sample("music", 10))
    expect(page.locator("#answer")).to_have_text("Music")
    press(page, "Stop listening")
    parts = ["Not heard", "In vehicle", "Not heard", "Music"]
    expect(page.locator("#parts span")).to_contain_text(parts)


def test_a_server_that_crashes_hangs_or_is_gone_loses_nothing(visit):
    port = ("--port", free_port())
    with running_server(*port) as server:
        page = visit(server, viewport=PHONE)
        choose(page, "timeline")
        open_wired_microphone(page)
        server.process.kill()  # before its first answer
        expect(page.locator("#warning")).to_have_text(re.compile("^The server is not answering"))
        expect(page.locator("#warning")).to_be_in_viewport(ratio=1)
        speak(page, sample("car", 10))
        expect(page.locator("#answer")).to_have_text("Waiting for the server")

    with running_server(*port) as server:
        expect(page.locator("#answer")).to_have_text("In vehicle")
        expect(page.locator("#notices")).to_be_hidden()
        server.process.send_signal(signal.SIGSTOP)
        try:
            speak(page, sample("music", 10))
            expect(page.locator("#warning")).to_contain_text("not answering")
            expect(page.locator("#answer")).to_have_text("Waiting for the server")
            press(page, "Stop listening")
            assert _is_closed(page)
        finally:
            server.process.kill()

    expect(page.locator("#error")).to_contain_text("cannot be reached")
    assert download(page, "Save the recording").startswith(b"RIFF")
    with running_server(*port):
        press(page, "Try again")
        expect(page.locator("#parts span")).to_have_text(["In vehicle", "Music"])
        expect(page.locator("#detail")).to_have_text("1 change in 0:20.")


def test_a_microphone_that_is_pending_refused_paused_or_unplugged(server, visit):
    page = visit(server)
    page.evaluate("""() => {
        rig.allow = rig.ask;
        rig.ask = (wish) =>
            new Promise((resolve, reject) => Object.assign(rig, { wish, resolve, reject }));
    }""")
    press(page, "Use the microphone")
    expect(page.get_by_role("status")).to_contain_text("Waiting for your permission")
    expect(page.locator("#result")).to_be_hidden()
    page.evaluate("rig.reject(new DOMException('', 'NotAllowedError'))")
    expect(page.get_by_role("alert")).to_contain_text("not allowed")

    press(page, "Use the microphone")
    press(page, "Cancel")
    page.evaluate("rig.resolve(rig.allow(rig.wish))")  # too late
    page.wait_for_function("() => rig.track?.readyState === 'ended'")

    page.evaluate("() => { rig.ask = rig.allow; }")
    open_wired_microphone(page)
    speak(page, sample("car", 6))
    expect(page.locator("#answer")).to_have_text("In vehicle")
    page.evaluate("rig.context.suspend()")
    expect(page.locator("#warning")).to_contain_text("has paused the microphone")
    expect(page.locator("#answer")).to_have_text("Not listening")
    page.locator("#warning").click()
    expect(page.locator("#notices")).to_be_hidden()

    page.evaluate("rig.track.dispatchEvent(new Event('ended'))")
    expect(page.locator("#warning")).to_contain_text("unplugged")
    expect(page.locator("#takeaway")).to_be_visible()
    expect(page.locator("#answer")).to_have_text("In vehicle")


def test_a_name_that_is_not_allowed_to_stream_is_told_so_and_still_recorded(server, visit):
    page = visit(server, host="app.localhost")
    page.evaluate("rig.isWired = true")
    press(page, "Use the microphone")
    expect(page.locator("#error")).to_contain_text(re.compile("app.localhost.*ALLOWED_ORIGINS"))
    speak(page, sample("car", 6))
    press(page, "Stop listening")
    expect(page.locator("#takeaway")).to_be_visible()
    expect(page.locator("#answer")).to_have_text("In vehicle")
