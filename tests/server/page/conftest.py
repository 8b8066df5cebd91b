from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import ROOT, program

expect.set_options(timeout=60_000)

CHROMIUM_FLAGS = [
    "--use-fake-ui-for-media-stream",
    "--use-fake-device-for-media-stream",
    f"--use-file-for-fake-audio-capture={ROOT / 'samples/music.wav'}",
    # Not even Chromium calls home. The one name is for a server that is reached by a name.
    "--host-resolver-rules=MAP app.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=CHROMIUM_FLAGS)


@pytest.fixture
def visit(browser):
    """Open a server's page, which must raise no error and ask nobody else for anything."""
    faults = []
    pages = []

    def open_page(server, host="127.0.0.1", **options):
        home = f"http://{host}:{server.http.base_url.port}/"
        page = browser.new_page(**options)
        pages.append(page)
        page.add_init_script(path=Path(__file__).with_name("rig.js"))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: home in r.url or faults.append(r.url))
        page.goto(home)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert [fault for fault in faults if not str(fault).startswith("data:")] == []
