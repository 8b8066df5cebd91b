import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from earscape import Client, errors
from earscape.observability.cores import usable_cores
from tests.support.needs import ROOT
from tests.support.server import (
    assert_one_line_error,
    assert_problem,
    earscape,
    eventually,
    running_server,
)
from tests.support.sounds import sample, saved
from tests.support.streams import CONFIG, open_socket, over_grpc, over_websocket, pcm

CLIP = saved(sample("wind"))
STREAM = [CONFIG, pcm(sample("wind"))]


def begin_upload(server, length=1_000_000):
    """Send a request's headers, and none of its body."""
    connection = socket.create_connection(("127.0.0.1", server.http.base_url.port), 30)
    connection.sendall(b"POST /v1/scene HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % length)
    return connection


class TestKeys:
    @pytest.fixture(scope="class")
    @staticmethod
    def locked(tmp_path_factory):
        file = tmp_path_factory.mktemp("keys") / "keys"
        file.write_bytes(b"\xef\xbb\xbfthird\r\n")
        with running_server(
            EARSCAPE_API_KEYS="first, second", EARSCAPE_API_KEYS_FILE=str(file)
        ) as server:
            yield server

    @pytest.mark.parametrize(
        "headers",
        [
            {"authorization": "Bearer first"},
            {"authorization": "bearer second"},
            {"x-api-key": "third"},
        ],
    )
    def test_any_key_admits_on_every_protocol(self, locked, headers):
        assert locked.http.post("/v1/scene", content=CLIP, headers=headers).status_code == 200
        assert locked.http.get("/metrics", headers=headers).status_code == 200
        assert over_websocket(locked, STREAM, additional_headers=headers)[-1][0] == "summary"
        assert over_grpc(locked, STREAM, metadata=[*headers.items()])[-1][0] == "summary"
        assert not any(key in locked.log.read_text() for key in ("first", '"second"', "third"))

    @pytest.mark.parametrize("key", [None, "firs", "first,second"])
    def test_nothing_else_does(self, locked, key):
        headers = {"authorization": f"Bearer {key}"} if key else {}
        for method, path in (
            ("POST", "/v1/scene?bad=1"),
            ("GET", "/v1/models"),
            ("GET", "/metrics"),
        ):
            response = locked.http.request(method, path, headers=headers)
            assert_problem(response, 401, "unauthorized")
            assert response.headers["www-authenticate"] == "Bearer"
        with pytest.raises(InvalidStatus, match="401"):
            open_socket(locked, additional_headers=headers)
        refusal = over_grpc(locked, STREAM, metadata=[*headers.items()])[0][1]
        assert refusal["grpc"] == grpc.StatusCode.UNAUTHENTICATED
        with Client(locked.address, api_key=key) as client:
            for call in (client.models, lambda: client.scene(CLIP)):
                with pytest.raises(errors.UnauthorizedError):
                    call()

    def test_the_key_is_checked_before_the_upload_is_read(self, locked):
        with begin_upload(locked) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 401")
        never = iter(lambda: time.sleep(5), 0)
        with (
            grpc.insecure_channel(locked.address) as channel,
            pytest.raises(grpc.RpcError) as refusal,
        ):
            channel.stream_unary("/earscape.v1.EarscapeService/ClassifyScene")(never, 4)
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED

    def test_a_browser_sends_its_key_as_a_subprotocol(self, locked):
        with open_socket(locked, subprotocols=["earscape", "earscape.key.first"]) as websocket:
            assert websocket.subprotocol == "earscape"

    def test_probes_need_none(self, locked):
        assert [locked.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
        with grpc.insecure_channel(locked.address) as channel:
            assert (
                health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status
                == 1
            )


def test_beyond_loopback_it_refuses_to_start_without_a_key(tmp_path):
    anywhere = ("serve", "--host", "0.0.0.0", "--port", 0, "--grpc-port", 0)  # noqa: S104
    assert_one_line_error(earscape(*anywhere, EARSCAPE_API_KEYS=" , "), "--no-auth")
    (tmp_path / "keys").write_text("\n")
    assert_one_line_error(
        earscape(*anywhere, EARSCAPE_API_KEYS_FILE=str(tmp_path / "keys")), "no key"
    )


def test_tls_on_every_protocol(tmp_path):
    authority = trustme.CA()
    trust = ssl.create_default_context()
    authority.configure_trust(trust)
    issued = authority.issue_cert("127.0.0.1")
    cert, key, ca = (tmp_path / name for name in ("cert.pem", "key.pem", "ca.pem"))
    for pem, path in (
        (issued.cert_chain_pems[0], cert),
        (issued.private_key_pem, key),
        (authority.cert_pem, ca),
    ):
        pem.write_to_path(path)
    with running_server("--tls-cert", cert, "--tls-key", key, verify=trust) as server:
        assert server.http.base_url.scheme == "https"
        assert server.result("scene", CLIP)["label"] == "wind_turbulence"
        with connect(
            f"wss://127.0.0.1:{server.http.base_url.port}/v1/stream", ssl=trust, proxy=None
        ):
            pass
        flags = ("--fast", "--server", server.address, "--tls-ca", ca)
        assert "wind_reduction" in earscape("listen", ROOT / "samples/wind.wav", *flags).stdout
        with Client(server.address) as plain, pytest.raises(errors.UnreachableError):
            plain.models()
    assert_one_line_error(earscape("serve", "--port", 0, "--tls-cert", key, "--tls-key", ca), "PEM")


def test_cors_is_off_unless_set(server):
    preflight = {"origin": "https://a.example", "access-control-request-method": "POST"}

    def allowed(server):
        return server.http.options("/v1/scene", headers=preflight).headers.get(
            "access-control-allow-origin"
        )

    assert allowed(server) is None
    with running_server(
        EARSCAPE_ALLOWED_ORIGINS="https://a.example", EARSCAPE_API_KEYS="k"
    ) as open_to_a:
        assert allowed(open_to_a) == "https://a.example"


class TestSlowAndMany:
    @pytest.fixture(scope="class")
    @staticmethod
    def small():
        limits = {"WORKERS": "1", "MAX_QUEUE": "1", "IDLE_TIMEOUT_S": "2"}
        with running_server(
            **{f"EARSCAPE_{name}": value for name, value in limits.items()}
        ) as server:
            yield server

    def test_a_full_queue_is_refused_until_stalled_uploads_time_out(self, small):
        with (
            begin_upload(small) as first,
            begin_upload(small) as second,
            Client(small.address) as client,
        ):
            eventually(lambda: small.metric("earscape_queue_depth") == 2)
            response = small.post("scene", CLIP)
            assert_problem(response, 503, "overloaded")
            assert response.headers["retry-after"] == "1"
            with pytest.raises(errors.OverloadedError):
                client.scene(CLIP)
            assert small.http.get("/healthz").status_code == 200
            assert [c.recv(12) for c in (first, second)] == [b"HTTP/1.1 408"] * 2
        assert small.result("scene", CLIP)["label"] == "wind_turbulence"

    def test_an_upload_that_trickles_is_ended(self, small):
        with begin_upload(small) as connection, ThreadPoolExecutor() as pool:
            answer = pool.submit(connection.recv, 12)
            while not answer.done():
                connection.send(b"x")
                time.sleep(0.3)
        assert answer.result() == b"HTTP/1.1 408"

    @pytest.mark.parametrize("sent", [b"", b"GET /healthz HTTP/1.1\r\nHost: x\r\n"])
    def test_headers_that_never_end_are_dropped(self, small, sent):
        with socket.create_connection(("127.0.0.1", small.http.base_url.port), 30) as connection:
            connection.sendall(sent)
            assert connection.recv(100) == b""


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": "50000 100000\n"},
        {"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"},
    ],
)
def test_threads_follow_the_cpu_quota(tmp_path, files):
    (tmp_path / "cpu").mkdir()
    unlimited = usable_cores(tmp_path)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == 1
    for name in files:
        (tmp_path / name).write_text("max 100000" if name == "cpu.max" else "-1")
    assert usable_cores(tmp_path) == unlimited
