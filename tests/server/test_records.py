import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from earscape.tasks import TASKS
from tests.support.server import (
    FAILING_ON_GAIN_1,
    SCENE_MODEL,
    assert_problem,
    eventually,
    running_server,
)
from tests.support.sounds import sample, saved
from tests.support.streams import CONFIG, over_grpc, over_websocket, pcm

CLIP = saved(sample("wind"))


def test_each_protocol_is_counted_by_task_and_model(server, client):
    watched = [
        (
            "earscape_requests_total",
            {"task": "scene", "model": SCENE_MODEL, "protocol": "rest", "code": "ok"},
        ),
        ("earscape_requests_total", {"task": "scene", "code": "unsupported_audio"}),
        ("earscape_request_duration_seconds_count", {"task": "timeline", "protocol": "grpc"}),
        ("earscape_audio_seconds_total", {"task": "live_scene", "model": SCENE_MODEL}),
        ("earscape_predictions_total", {"label": "wind_turbulence"}),
    ]
    before = [server.metric(name, **labels) for name, labels in watched]
    server.result("scene", CLIP)
    server.post("scene", b"text")
    client.timeline(CLIP)
    over_grpc(server, [CONFIG, pcm(sample("wind"))])
    after = [server.metric(name, **labels) for name, labels in watched]
    assert [b - a for a, b in zip(before, after, strict=True)] == pytest.approx([1, 1, 1, 6, 3])
    assert server.metric("earscape_model_loaded", model=SCENE_MODEL) == 1


def test_every_series_is_there_at_0_before_it_first_rises():
    def series():
        families = text_string_to_metric_families(server.http.get("/metrics").text)
        return {(s.name, str(s.labels)) for family in families for s in family.samples}

    with running_server(command=FAILING_ON_GAIN_1) as server:
        at_start = series()
        assert_problem(server.post("scene", CLIP, gain_db=1), 500, "internal_error")
        for task in TASKS:
            server.result(task, CLIP)
            server.post(task, b"text")
            server.post(task, CLIP, model="nothing")
        server.http.post("/web/spectrogram", content=CLIP)
        for talk in (over_grpc, over_websocket):
            talk(server, [CONFIG, pcm(sample("wind"))])
            talk(server, [b"no config"])
        assert series() == at_start
        assert server.metric("earscape_requests_total", code="internal_error") == 1


def test_a_callers_text_reaches_no_label_log_or_header(server):
    text = 'zebra"} 1\n'
    server.post("scene", CLIP, model=text)
    server.http.get("/zebra")
    over_grpc(server, [CONFIG | {"model": text}], metadata=[("x-request-id", 'zebra"')])
    response = server.http.post("/v1/scene", content=CLIP, headers={"x-request-id": 'zebra "x"'})
    assert "zebra" not in server.http.get("/metrics").text + server.log.read_text() + str(
        response.headers
    )


def test_a_request_id_joins_the_response_to_its_line_in_the_log(server):
    own = server.http.post("/v1/scene", content=CLIP, headers={"x-request-id": "trip-42"})
    assert own.headers["x-request-id"] == "trip-42"
    made = server.post("scene", b"").headers["x-request-id"]
    eventually(lambda: made in server.log.read_text())
    lines = {
        line.get("request_id"): line
        for line in map(json.loads, server.log.read_text().splitlines())
    }
    assert (lines["trip-42"]["code"], lines["trip-42"]["audio_s"]) == ("ok", 6)
    assert lines[made]["code"] == "empty_audio"
