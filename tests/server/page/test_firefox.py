"""The page in Debian's Firefox, which Playwright cannot drive and Selenium can."""

import json
import re
import signal

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.server.page.steps import PHONE
from tests.support.needs import program
from tests.support.server import eventually, running_server
from tests.support.sounds import forest, saved, saw

PREFERENCES = {
    "media.navigator.streams.fake": True,  # a steady tone
    "media.navigator.permission.disabled": True,
    "media.cubeb.force_mock_context": True,  # without a sound card, Firefox would run no audio
    "media.autoplay.default": 0,
    "browser.download.folderList": 2,
    # geckodriver turns updates and reports off. With no names to look up, nothing else calls home.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "toolkit.telemetry.enabled": False,
    "dom.push.connection.enabled": False,
}


class Firefox:
    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads

    def open(self, server, task="scene"):
        self.driver.get(str(server.http.base_url))
        self.find(f"label:has([value={task}])").click()
        eventually(lambda: self.find("#model").text, 60)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def wait_for(self, selector, words):
        eventually(lambda: words in self.find(selector).text, 60, f"{words!r} in {selector}")

    def prefer(self, name, value):
        setter = "setBoolPref" if isinstance(value, bool) else "setIntPref"
        with self.driver.context(self.driver.CONTEXT_CHROME):
            self.driver.execute_script(f"Services.prefs.{setter}(...arguments)", name, value)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("--headless")
    options.enable_bidi = True
    for name, value in (PREFERENCES | {"browser.download.dir": str(downloads)}).items():
        options.set_preference(name, value)
    # Given a driver, Selenium downloads and reports nothing.
    service = webdriver.FirefoxService(
        program("geckodriver"), service_args=["--allow-system-access"]
    )
    with webdriver.Firefox(options, service) as driver:
        yield Firefox(driver, downloads)


def test_an_event_in_a_format_that_firefox_lacks(server, firefox, tmp_path):
    recording = tmp_path / "night.aiff"
    recording.write_bytes(saved(np.r_[forest(20), saw(12), forest(10)], form="AIFF"))
    firefox.open(server, "chainsaw")
    firefox.find("#file").send_keys(str(recording))
    firefox.wait_for("#answer", "A chainsaw ran")
    (event,) = server.result("chainsaw", recording.read_bytes())["events"]
    firefox.find("#parts button").click()
    player = firefox.find("#player")
    eventually(lambda: player.get_property("currentTime") >= event["start_s"] - 0.01, 60)
    assert player.get_property("duration") == pytest.approx(42, abs=0.01)

    firefox.find("[data-format=json]").click()
    saved_json = firefox.downloads / "night.aiff.chainsaw.json"
    eventually(lambda: saved_json.exists() and saved_json.stat().st_size)
    assert json.loads(saved_json.read_text())["events"] == [event]


def test_the_microphone_outlives_a_server_that_hangs(firefox):
    with running_server() as server:
        firefox.open(server, "timeline")
        firefox.find("#microphone").click()
        answered = re.compile("Since|like none")  # a tone may be anything
        eventually(lambda: answered.search(firefox.find("#detail").text), 60)
        server.process.send_signal(signal.SIGSTOP)
        try:
            firefox.wait_for("#warning", "not answering")
            firefox.find("#microphone").click()
            firefox.wait_for("#microphone", "Use the microphone")
        finally:
            server.process.send_signal(signal.SIGCONT)
        firefox.wait_for("#curl", "microphone_")
        assert not firefox.find("#notices").is_displayed()


def test_a_refused_microphone_on_a_phone(server, firefox):
    driver = firefox.driver
    driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=PHONE)
    firefox.prefer("media.navigator.permission.disabled", False)
    firefox.prefer("media.navigator.permission.fake", True)  # ask even for a fake device
    firefox.prefer("permissions.default.microphone", 2)
    try:
        firefox.open(server)
        firefox.find("#microphone").click()
        firefox.wait_for("#error", "not allowed")
    finally:
        firefox.prefer("media.navigator.permission.disabled", True)
        firefox.prefer("permissions.default.microphone", 0)
    bottom = "return document.querySelector(arguments[0]).getBoundingClientRect().bottom"
    assert driver.execute_script(bottom, "#error") < PHONE["height"]
    firefox.find("#sample").click()
    firefox.wait_for("#curl", "scene-sample")
    assert driver.execute_script(bottom, "#detail") < PHONE["height"]
    assert driver.execute_script("return document.documentElement.scrollWidth") <= PHONE["width"]
