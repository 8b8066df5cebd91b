import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import psutil
import pytest

from earscape import ChainsawResult, EgocentricResult, SceneResult, TimelineResult
from tests.support.server import assert_one_line_error, assert_problem, earscape, running_server
from tests.support.sounds import SAMPLES, noise, sample, saved

CLIP = saved(sample("wind"))


def test_probes(server):
    assert server.http.get("/healthz").json() == {"status": "ok"}
    assert server.http.get("/readyz").json() == {"status": "ready"}


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    assert {s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"} == {
        "127.0.0.1"
    }


def test_a_port_in_use(server):
    assert_one_line_error(earscape("serve", "--port", server.http.base_url.port), "in use")


def test_a_form_and_a_body_give_one_answer(server):
    form = server.http.post("/v1/scene", files={"file": ("clip.txt", CLIP, "text/plain")}).json()
    assert form["scores"] == server.result("scene", CLIP)["scores"]
    assert form["usage"]["cpu_s"] > 0


@pytest.mark.parametrize(
    "request_parts",
    [
        {"files": {"audio": CLIP}},
        {"files": {"file": CLIP}, "data": {"model": "other"}},
        {"files": [("file", CLIP), ("file", CLIP)]},
        {
            "content": b"--x\r\nnonsense",
            "headers": {"content-type": "multipart/form-data; boundary=x"},
        },
        {"content": b"--x\r\n", "headers": {"content-type": "multipart/form-data"}},
    ],
)
def test_a_wrong_form(server, request_parts):
    assert_problem(server.http.post("/v1/scene", **request_parts), 422, "invalid_option", "`file`")


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"gain_db": "nan"}, "gain_db"),
        ({"gain_db": 500}, "gain_db"),
        ({"gain": 3}, "gain"),
        ({"channel": 1}, "no channel 1"),
        ({"aggregation": "median"}, "moving_average"),
        ({"context_windows": 0}, "context_windows"),
        ({"start_time": "yesterday"}, "start_time"),
        ({"start_time": "9999-12-31T23:59:59"}, "start_time"),
        ({"encoding": "pcm_s16le"}, "sample_rate"),
        ({"sample_rate": 8000}, "encoding"),
        ({"encoding": "pcm_s16le", "sample_rate": 8000}, "has a header"),
    ],
)
def test_a_wrong_option(server, options, word):
    assert_problem(server.post("timeline", CLIP, **options), 422, "invalid_option", word)


@pytest.mark.parametrize(
    "typed", ["2026-03-14T09:00:00+01:00", "2026-03-14+09:00:00+01:00", "2026-03-14T09:00+0100"]
)
def test_a_plus_typed_raw_in_the_url_is_an_offset(server, typed):
    response = server.http.post(f"/v1/scene?start_time={typed}", content=CLIP)
    assert response.status_code == 200, response.text
    assert datetime.fromisoformat(response.json()["start_time"]).timestamp() == 1773475200


@pytest.mark.parametrize(
    "parts",
    [
        {"files": {"file": ("C:\\19990101_000000\\forêt_20260314_053000.wav", CLIP)}},
        {
            "content": CLIP,
            "headers": {
                "content-disposition": "attachment; filename*=UTF-8''for%C3%AAt_20260314_053000.wav"
            },
        },
    ],
)
def test_the_time_in_an_uploads_name_is_its_start(server, parts):
    start_time = server.http.post("/v1/scene", **parts).json()["start_time"]
    assert start_time.startswith("2026-03-14T05:30:00")


def test_scripts_are_served_as_scripts_whatever_the_system_says():
    as_windows_may = (
        "import mimetypes; mimetypes.add_type('text/plain', '.js');"
        "from earscape.cli.main import main; main()"
    )
    with running_server(command=[sys.executable, "-c", as_windows_may]) as server:
        (script,) = re.findall(r'<script type="module" src="([^"]+)"', server.http.get("/").text)
        assert server.http.get(script).headers["content-type"].startswith("text/javascript")


def test_a_wrong_route_or_method(server):
    assert_problem(server.http.get("/v1/nothing"), 404, "not_found")
    assert_problem(server.http.get("/v1/scene"), 405, "method_not_allowed")


def test_requests_at_once_do_not_mix(server):
    names = list(SAMPLES) * 10
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda name: server.result("scene", saved(sample(name))), names)
    assert [result["label"] for result in results] == [SAMPLES[name] for name in names]


def test_a_long_upload_blocks_nobody_and_leaves_nothing(tmp_path):
    minute = (noise(60) * 32767).astype("<i2").tobytes()
    sent = threading.Event()

    def hour():
        yield from [minute] * 60
        sent.set()

    with running_server(TMPDIR=str(tmp_path)) as server, ThreadPoolExecutor() as pool:
        long = pool.submit(
            server.result, "timeline", hour(), encoding="pcm_s16le", sample_rate=16000
        )
        assert sent.wait(60)
        assert server.http.get("/healthz").status_code == 200
        assert not list(tmp_path.iterdir())
        assert not long.done()
        assert long.result()["duration_s"] == 3600
        open_files = psutil.Process(server.process.pid).open_files()
        assert not [file for file in open_files if file.path.startswith(str(tmp_path))]


def test_the_docs_load_nothing_from_elsewhere(server):
    links = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert len(links) >= 2
    for link in links:
        assert re.match("/[^/]", link)
        assert server.http.get(link).status_code == 200


@pytest.mark.parametrize(
    ("task", "result"),
    [
        ("scene", SceneResult),
        ("timeline", TimelineResult),
        ("chainsaw", ChainsawResult),
        ("egocentric", EgocentricResult),
    ],
)
def test_the_openapi_examples_have_the_real_shape(server, task, result):
    operation = server.http.get("/openapi.json").json()["paths"][f"/v1/{task}"]["post"]
    example = operation["responses"]["200"]["content"]["application/json"]["example"]
    assert result.model_validate(example).model_dump(mode="json") == example
    assert example.keys() == server.result(task, CLIP).keys()
    assert {"model", "gain_db", "channel"} <= {p["name"] for p in operation["parameters"]}
