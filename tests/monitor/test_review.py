"""The review page and its API, on the real command."""

import base64
from contextlib import closing

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from earscape.monitor.store import Store, read_verdicts
from earscape.monitor.store.models import set_model
from tests.adapt.tones import MIDDLE_HZ
from tests.monitor.support import MODEL, add_event, record, rows, running, sound, spans, until
from tests.support.needs import program
from tests.support.server import earscape

HOSTILE = "<img src=x onerror=alert(1)>"
KEY = "review-key"


@pytest.fixture(scope="module")
def served(tmp_path_factory, pitch_models):
    """A store of 60 events over three days and a near miss, served with no key."""
    folder = tmp_path_factory.mktemp("review")
    vectors = np.random.default_rng(0).standard_normal((2, 16))
    with closing(Store(folder / "store", create=True)) as store:
        with store.writing() as connection:
            set_model(connection, "chainsaw", given=MODEL)
        for n in range(60):
            source = HOSTILE if n % 2 else "north"
            score = 0.9 - n // 4 / 100  # with ties
            add_event(store, n * 3600, source, sound(3), vectors[n % 2] + n / 500, score=score)
        add_event(store, near_miss=True, score=0.3)
    arguments = ("review", "--store", folder / "store", "--models", pitch_models)
    with (
        running(folder, *arguments) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http,
    ):
        yield http, folder / "store"


@pytest.fixture(scope="module")
def open_page():
    """Open a page, which must raise no error and ask nobody else for anything."""
    faults = []
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)

        def opened(url, **options):
            page = browser.new_page(**options)
            page.set_default_timeout(120_000)
            page.on("pageerror", faults.append)
            page.on("request", lambda r: url in r.url or faults.append(r.url))
            page.goto(url)
            return page

        expect.set_options(timeout=120_000)
        yield opened
    assert faults == []


@pytest.mark.parametrize("order", ["surest", "newest"])
def test_pages_give_every_event_once_in_order(served, order):
    http, _ = served
    first = http.get("/api/events", params={"order": order}).json()
    rest = http.get(
        "/api/events", params={"order": order, "after": first["events"][-1]["id"]}
    ).json()
    events = first["events"] + rest["events"]
    keys = [event["score" if order == "surest" else "time"] for event in events]
    assert (first["count"], rest["count"], len({event["id"] for event in events})) == (60, 10, 60)
    assert keys == sorted(keys, reverse=True)


def test_the_calendar_filters_and_similar_sounds(served):
    http, _ = served
    days = http.get("/api/calendar", params={"month": "2026-03", "source": 1}).json()
    assert {day: (d["events"], d["near_misses"]) for day, d in days.items()} == {
        "2026-03-14": (8, 1),
        "2026-03-15": (12, 0),
        "2026-03-16": (10, 0),
    }
    assert http.get("/api/events?day=2026-03-14&source=1").json()["count"] == 8
    assert http.get("/api/events?view=near_misses").json()["events"][0]["id"] == 61
    similar = http.get("/api/events/1/similar").json()["events"]
    assert {event["source"] for event in similar[:29]} == {"north"}
    assert http.get("/api/events/1/clip").content.startswith(b"fLaC")
    drawn = http.get("/api/events/1/spectrogram").json()
    columns = len(base64.b64decode(drawn["shades"])) / drawn["bands"]
    assert columns * drawn["column_s"] == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.example"},
        {"host": "127.0.0.1.rebound.example", "origin": "http://127.0.0.1.rebound.example"},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_sites_can_neither_listen_nor_change_anything(served, headers):
    http, store = served
    assert http.get("/api/events/1/clip", headers=headers).status_code == 403
    assert http.post("/api/tasks/chainsaw/adapt", headers=headers).status_code == 403
    answer = http.put("/api/events/1/verdict", json={"verdict": "wrong"}, headers=headers)
    assert answer.status_code == 403
    assert rows(store, "events", "id = 1")[0]["verdict"] is None


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/api/events/999/clip", None, 404),
        ("GET", f"/api/events/{2**70}/similar", None, 422),
        ("GET", "/api/events?after=999", None, 400),
        ("GET", "/api/events?view=reviewed&after=1", None, 400),
        ("GET", "/api/calendar?month=March", None, 422),
        ("GET", "/web/..%2Fapp.py", None, 404),
        ("PUT", "/api/events/999/verdict", {"verdict": "right"}, 400),
        ("PUT", "/api/events/1/verdict", {"verdict": "wrong", "label": "a\x1b[2J"}, 422),
        ("PUT", "/api/events/1/verdict", {"verdict": "wrong", "label": "a" * 5000}, 413),
        ("PUT", "/api/tasks/chainsaw/model", {"model": "scene"}, 400),
        ("POST", "/api/tasks/scene/adapt", None, 400),
    ],
)
def test_a_wrong_request_gets_its_cause(served, method, path, body, status):
    answer = served[0].request(method, path, json=body)
    assert answer.status_code == status
    assert answer.json()["detail"]


def test_beyond_loopback_it_needs_a_key(served):
    done = earscape("review", "--store", served[1], "--host", "0.0.0.0", "--port", 0)  # noqa: S104
    assert (done.returncode, "would let anyone in" in done.stderr) == (1, True)


def test_one_key_marks_and_one_undoes(served, open_page):
    http, store = served
    page = open_page(str(http.base_url))

    def labels():
        return [
            row["true_label"] for row in rows(store, "events", "reviewed_at ORDER BY reviewed_at")
        ]

    expect(page.locator("#count")).to_have_text("60 events to review")
    expect(page.locator("#facts")).to_contain_text(HOSTILE)
    for key in "yno":
        page.keyboard.press(key)
    page.keyboard.type("motor bike\n")
    expect(page.locator("#count")).to_have_text("57 events to review")
    page.keyboard.press("1")
    until(lambda: labels() == ["chainsaw", "environment", "motor bike", "motor bike"])
    until(lambda: page.evaluate("document.querySelector('audio').played.length"))
    assert page.evaluate("document.querySelector('canvas').width") > 100
    page.keyboard.press("s")
    expect(page.locator("#count")).to_have_text("50 similar sounds")
    for _ in range(4):
        page.keyboard.press("u")
    until(lambda: labels() == [])
    page.get_by_role("link", name="Sources").click()
    expect(page.locator("#source-list")).to_contain_text(HOSTILE)
    page.get_by_title("2026-03-15").click()
    expect(page.locator("#count")).to_have_text("24 events to review")
    page.route("**/verdict", lambda route: route.abort())
    page.keyboard.press("y")
    expect(page.locator("#error")).to_contain_text("was not saved")
    expect(page.locator("#count")).to_have_text("24 events to review")
    page.close()


def test_the_whole_loop_on_a_phone_behind_a_key(open_page, tmp_path, models):
    store = tmp_path / "store"
    false_alarm = sound(20, (5, 15), saw_hz=MIDDLE_HZ)
    for hour in range(3):
        record(tmp_path / "north", false_alarm, hour * 3600)
    watch = ("watch", tmp_path / "north", "--model", MODEL, "--settle-s", 0)
    both = ("--store", store, "--models", models)
    with (
        running(tmp_path, *watch, *both, EARSCAPE_API_KEYS=KEY) as watcher,
        running(tmp_path, "review", *both, EARSCAPE_API_KEYS=KEY) as server,
    ):
        until(lambda: len(spans(store)) == 3)
        for url in (f"{watcher.url}/metrics", f"{server.url}/api/events/1/clip"):
            assert httpx.get(url, trust_env=False).status_code == 401
        page = open_page(server.url, viewport={"width": 375, "height": 553}, has_touch=True)
        page.get_by_label("API key").fill(KEY)
        page.keyboard.press("Enter")
        for _ in range(3):
            expect(page.locator("#undo")).to_be_in_viewport(ratio=1)
            page.locator("#wrong").tap()
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        page.get_by_role("link", name="Adapt").tap()
        page.get_by_role("button", name=f"Adapt {MODEL}").tap()
        expect(page.locator("table")).to_contain_text("100.0%")
        page.get_by_role("button", name="Use it in the watcher").tap()
        expect(page.locator("#adapt-tab")).to_contain_text(f"The watcher uses {MODEL}-adapted:1.")
        page.close()
        record(tmp_path / "north", np.r_[false_alarm, sound(20, (5, 15))], 4 * 3600)
        until(lambda: len(rows(store, "files")) == 4)
    assert spans(store)[3:] - 4 * 3600 == pytest.approx(np.array([[25, 35]]), abs=1)
    assert [clip.label for clip in read_verdicts(store)] == ["environment"] * 3
    assert len({row["space"] for row in rows(store, "embeddings")}) == 1  # so they can be compared
