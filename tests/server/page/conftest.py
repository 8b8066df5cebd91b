import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import ROOT, program

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={ROOT / 'samples/music.wav'}",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # not even Chromium calls home
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@pytest.fixture
def record(browser):
    """Open a server's page, which must raise no error and ask nobody else for anything."""
    faults, pages = [], []

    def open_page(server, **options):
        home = str(server.http.base_url)
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", faults.append)
        page.on(
            "request",
            lambda r: r.url.removeprefix("blob:").startswith(home) or faults.append(r.url),
        )
        page.goto(home)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert [fault for fault in faults if not str(fault).startswith("data:")] == []
