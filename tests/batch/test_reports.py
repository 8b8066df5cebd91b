"""A report opens offline in a real browser, and users' text in it stays text."""

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from tests.support.data import write_files
from tests.support.deployments import name_at
from tests.support.needs import program
from tests.support.server import earscape
from tests.support.sounds import forest, sample, saw, silence

ODD = "<img src=x onerror=alert(1)>$"


@pytest.fixture(scope="module")
def open_report():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)

        def open_it(path):
            page = browser.new_context(offline=True).new_page()
            asked = []
            page.on("request", lambda request: asked.append(request.url))
            page.goto(path.as_uri())
            assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]
            assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
            return page

        yield open_it


def _cells(page, table, column):
    rows = page.locator("table").nth(table).locator("tbody tr")
    return [row.locator("td").nth(column).inner_text() for row in rows.all()]


def test_for_rangers(open_report, tmp_path):
    files = {
        f"cards/a/{name_at(0)}": forest(30) + np.r_[silence(22), saw(8)],
        f"cards/a/{name_at(30)}": forest(30) + np.r_[saw(6), silence(24)],
        f"cards/b/{name_at(90000)}": silence(60),
        "sites.csv": f"source,name,lat,lon\na,{ODD},4.9,117.8\nb,River,4.8,117.7\n".encode(),
    }
    flags = ("--sources", "sites.csv", "--report", "report.html")
    done = earscape("chainsaw", "cards", *flags, cwd=write_files(tmp_path, files))
    assert done.returncode == 0, done.stderr
    page = open_report(tmp_path / "report.html")
    assert _cells(page, 0, 0) == [ODD, "River"]
    assert (_cells(page, 0, 5), _cells(page, 0, 6)) == (["0 s", "60 s"], ["1", "0"])
    assert page.locator("img").count() == 4  # the positions, two calendars and a spectrogram
    assert "Assumed UTC for 3 files" in page.inner_text("body")
    length_s = page.evaluate(
        """async () => {
            const audio = document.querySelector("audio");
            audio.preload = "auto";
            await new Promise((done) => { audio.onloadedmetadata = done; audio.load(); });
            return audio.duration;
        }"""
    )
    assert 15 < length_s < 21  # across the cut


@pytest.mark.parametrize("task", ["timeline", "egocentric"])
def test_for_researchers(open_report, tmp_path, task):
    sound = np.r_[sample("car", 70), sample("wind", 30), silence(100)]
    files = {
        f"days/p{n}/{name_at(86400 * day)}": sound for n in range(4) for day in range(1 + n % 2)
    }
    files["people.csv"] = f"participant,group\np0,{ODD}\np1,{ODD}\np2,night\np3,night\n".encode()
    flags = ("--sources", "people.csv", "--report", "report.html")
    done = earscape(task, "days", *flags, cwd=write_files(tmp_path, files))
    assert done.returncode == 0, done.stderr
    page = open_report(tmp_path / "report.html")
    assert (_cells(page, 0, 3), _cells(page, 0, 5)) == (["1", "2", "1", "2"], ["50%"] * 4)
    assert (_cells(page, 1, 0), _cells(page, 1, 1)) == ([ODD, "night"], ["2", "2"])
    assert page.locator("img[alt^='The calendar']").count() == 4
