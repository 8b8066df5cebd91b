"""Named keys, their file, tokens, and the port for metrics."""

import time

import httpx
import pytest

from earscape import Client, Settings, errors
from earscape.server import tokens
from earscape.server.keys import Keys
from tests.support.server import assert_problem, eventually, running_server
from tests.support.sounds import sample, saved
from tests.support.streams import CONFIG, over_grpc, over_websocket, pcm

CLIP = saved(sample("wind"))
STREAM = [CONFIG, pcm(sample("wind"))]


def bearer(secret):
    return {"authorization": f"Bearer {secret}"}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "keys"
    path.write_text("# For the apps\nphone-app: s3cret:=\n\nbare\n")
    return path


@pytest.fixture(scope="module")
def named(file):
    with running_server("--metrics-port", 0, EARSCAPE_API_KEYS_FILE=str(file)) as server:
        yield server


def status(server, secret):
    return server.http.post("/v1/scene", content=CLIP, headers=bearer(secret)).status_code


def new_token(server, secret, **options):
    response = server.http.post("/v1/tokens", headers=bearer(secret), params=options)
    assert response.headers["cache-control"] == "no-store"
    return response.json()["token"]


def test_usage_is_counted_by_the_keys_name(named):
    before = named.metric("earscape_key_audio_seconds_total", key="phone-app")
    assert [status(named, x) for x in ("s3cret:=", "bare", "phone-app", "#")] == [
        200,
        200,
        401,
        401,
    ]
    assert named.metric("earscape_key_audio_seconds_total", key="phone-app") == before + 6
    assert [record["key"] for record in named.records()[-4:-2]] == ["phone-app", "unnamed"]
    assert "s3cret" not in named.http.get(named.metrics_url).text + named.log.read_text()


def test_the_metrics_port_has_the_metrics_and_nothing_else(named):
    assert named.http.get("/metrics", headers=bearer("bare")).status_code == 404
    other = httpx.URL(named.metrics_url).copy_with(path="/v1/models")
    assert named.http.get(other, headers=bearer("bare")).status_code == 404


def test_the_file_is_read_again_and_a_keys_tokens_go_with_it(named, file):
    original = file.read_text()
    file.write_text(original + "visitor: for-a-day\n")
    eventually(lambda: status(named, "for-a-day") == 200)
    token = new_token(named, "for-a-day")
    file.write_text("two words\n")
    eventually(lambda: "Line 1" in named.log.read_text())
    assert status(named, token) == 200
    file.write_text(original)
    eventually(lambda: status(named, "for-a-day") == 401)
    assert status(named, token) == 401


def test_an_emptied_file_admits_nobody(tmp_path):
    (file := tmp_path / "keys").write_text("leaked\n")
    keys = Keys(Settings(api_keys_file=file))
    file.write_text("")
    assert not keys.refresh()  # it may be half written
    assert keys.check(bearer("leaked")) == "unnamed"
    assert keys.refresh()
    for headers in ({}, bearer("leaked")):
        with pytest.raises(errors.UnauthorizedError):
            keys.check(headers)


def test_a_token_works_on_every_protocol_of_another_replica(named):
    token = new_token(named, "s3cret:=")
    assert "s3cret" not in token
    with running_server(EARSCAPE_API_KEYS="other,s3cret:=") as replica:
        assert status(replica, token) == 200
        with Client(replica.address, api_key=token) as client:
            assert client.scene(CLIP).label == "wind_turbulence"
        assert over_grpc(replica, STREAM, metadata=[*bearer(token).items()])[-1][0] == "summary"
        as_a_browser = ["earscape", f"earscape.key.{token}"]
        assert over_websocket(replica, STREAM, subprotocols=as_a_browser)[-1][0] == "summary"
        # It cannot prolong itself, or see what others use.
        for method, path in (("POST", "/v1/tokens"), ("GET", "/metrics")):
            assert replica.http.request(method, path, headers=bearer(token)).status_code == 401


def test_a_token_expires_and_cannot_be_altered(named):
    now_s = int(time.time())
    expired = tokens.issue("bare", now_s - 1)
    response = named.http.post("/v1/scene", content=CLIP, headers=bearer(expired))
    assert_problem(response, 401, "unauthorized", "expired")
    assert status(named, expired.replace(str(now_s - 1), str(now_s + 999))) == 401
    assert status(named, tokens.issue("", now_s + 999)) == 401
    assert int(new_token(named, "bare", lifetime_s=60).split(".")[1]) - now_s in range(60, 90)
    too_long = named.http.post("/v1/tokens?lifetime_s=999999", headers=bearer("bare"))
    assert_problem(too_long, 422, "invalid_option", "lifetime_s")
