"""What a user does on the page."""

import base64
from pathlib import Path

import soxr
from playwright.sync_api import expect

from tests.support.sounds import RATE

PHONE = {"width": 375, "height": 553}


def choose(page, task):
    page.locator(f"label:has([value={task}])").click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def give(page, content, name="clip.wav"):
    page.set_input_files("#file", {"name": name, "mimeType": "audio/wav", "buffer": content})


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return Path(started.value.path()).read_bytes()


def colours_in(page, canvas):
    return page.locator(canvas).evaluate("""(canvas) => {
        const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return new Set(new Uint32Array(image.data.buffer)).size;
    }""")


def is_playing(page):
    return page.locator("#player").evaluate("(audio) => !audio.paused")


def open_wired_microphone(page):
    """Open a microphone that hears only what `speak` gives it."""
    page.evaluate("rig.isWired = true")
    press(page, "Use the microphone")
    expect(page.locator("#answer")).to_have_text("Listening…")


def speak(page, samples):
    resampled = soxr.resample(samples, RATE, page.evaluate("rig.context.sampleRate"))
    pcm = (32767 * resampled.clip(-1, 1)).astype("<i2").tobytes()
    page.evaluate("(text) => rig.speak(text)", base64.b64encode(pcm).decode())
