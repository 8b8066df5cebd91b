"""Memory and temporary disk are bounded by bytes, and a lack of either is a retryable refusal."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event

import grpc
import pytest

from earscape import Client, errors
from earscape.v1 import earscape_pb2 as pb
from tests.support.models import loudness_model
from tests.support.needs import network_namespaces
from tests.support.server import COMMAND, assert_problem, eventually, running_server
from tests.support.sounds import sample, saved, silence
from tests.support.streams import CONFIG, over_grpc, over_websocket, pcm

SMALL = saved(sample("wind"))
LARGE = saved(sample("wind", 180))  # 5.8 MB
MIB = 1 << 20


def peak_bytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def held_upload(body, release):
    yield body[:-100]
    release.wait(60)
    yield body[-100:]


@pytest.mark.parametrize(
    "mount",
    [
        'mount -t tmpfs -o size=3m none "$TMPDIR"',
        "for d in /tmp /var/tmp $TMPDIR; do mount -B $d $d; mount -o remount,bind,ro $d; done",
    ],
    ids=["full", "read-only"],
)
def test_a_temporary_disk_that_takes_nothing(tmp_path, mount):
    unshare = [*network_namespaces()[:-1], "--mount"]
    command = [*unshare, "sh", "-ec", f'{mount}; cd "$TMPDIR"; exec "$@"', "-", *COMMAND]
    with running_server(command=command, TMPDIR=str(tmp_path)) as server:
        for parts in ({"content": LARGE}, {"content": iter([LARGE])}, {"files": {"file": LARGE}}):
            response = server.http.post("/v1/scene", **parts)
            assert_problem(response, 503, "overloaded", "temporary disk")
            assert response.headers["retry-after"]
        assert server.result("scene", SMALL)["label"] == "wind_turbulence"
        assert server.metric("earscape_disk_bytes_in_flight") == 0
        assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    loudness_model(models, frames=1)
    limits = {f"EARSCAPE_MAX_{kind}BYTES_IN_FLIGHT": str(2 * MIB) for kind in ("", "DISK_")}
    with running_server("--models", models, **limits) as server:
        yield server


def test_uploads_share_the_disk_but_one_alone_always_fits(tight):
    release = Event()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(tight.post, "scene", held_upload(LARGE, release))
        eventually(lambda: tight.metric("earscape_disk_bytes_in_flight") > 5e6)
        response = tight.post("scene", LARGE)
        release.set()
    assert_problem(response, 503, "overloaded", "EARSCAPE_MAX_DISK_BYTES_IN_FLIGHT")
    assert first.result().status_code == tight.post("scene", LARGE).status_code == 200


def test_every_protocol_and_answers_share_the_memory(tight):
    release = Event()
    minute = saved(sample("wind", 60))
    chunk = [CONFIG, pcm(sample("wind", 30))]
    long_answer = saved(silence(60), form="FLAC")
    with ThreadPoolExecutor() as pool, Client(tight.address) as client:
        first = pool.submit(tight.post, "scene", held_upload(minute, release))
        try:
            eventually(lambda: tight.metric("earscape_bytes_in_flight") > 1.9e6)
            assert_problem(tight.post("scene", minute), 503, "overloaded", "MAX_BYTES_IN_FLIGHT")
            assert_problem(tight.post("timeline", long_answer, model="loudness"), 503, "overloaded")
            with pytest.raises(errors.OverloadedError):
                client.scene(minute)
            for talk in (over_grpc, over_websocket):
                assert talk(tight, chunk)[-1][1]["code"] == "overloaded"
            assert client.scene(SMALL).label == "wind_turbulence"  # small calls go on
        finally:
            release.set()
        assert first.result().status_code == 200
        assert client.scene(LARGE).label == "wind_turbulence"
        assert over_grpc(tight, chunk)[-1][0] == "summary"
    eventually(lambda: tight.metric("earscape_bytes_in_flight") == 0)


@pytest.mark.parametrize("method", ["ClassifyScene", "Listen"])
def test_messages_that_are_still_arriving_count_too(method):
    """32 messages of 32 MiB would take 1 GiB before any copy is made."""
    audio = saved(silence(1)) + bytes(32 * MIB)
    request = pb.ListenRequest if method == "Listen" else pb.ClassifySceneRequest
    message = request(audio=audio).SerializeToString()

    def send(_):
        with grpc.insecure_channel(server.address, [("grpc.use_local_subchannel_pool", 1)]) as link:
            try:
                link.unary_unary(f"/earscape.v1.EarscapeService/{method}")(message, 100)
            except grpc.RpcError as error:
                return error.code().name
        return "OK"

    with running_server(EARSCAPE_MAX_BYTES_IN_FLIGHT=str(64 * MIB)) as server:
        server.result("scene", SMALL)
        before = peak_bytes(server)
        with ThreadPoolExecutor(32) as pool:
            codes = set(pool.map(send, range(32)))
        assert peak_bytes(server) - before < 600 * MIB
        assert codes <= {"RESOURCE_EXHAUSTED" if method == "Listen" else "OK", "UNAVAILABLE"}
        assert server.result("scene", LARGE)["label"] == "wind_turbulence"


def test_a_grpc_answer_that_is_never_read_is_given_up(tmp_path):
    loudness_model(tmp_path, frames=1)
    audio = saved(silence(60), form="FLAC")
    request = pb.GetTimelineRequest(audio=audio, model="loudness").SerializeToString()
    small_window = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with (
        running_server("--models", tmp_path, EARSCAPE_IDLE_TIMEOUT_S="2") as server,
        grpc.insecure_channel(server.address, small_window) as channel,
    ):
        call = channel.unary_stream("/earscape.v1.EarscapeService/GetTimeline")(request)
        eventually(lambda: server.metric("earscape_requests_total", code="idle_timeout"))
        assert server.metric("earscape_bytes_in_flight") == 0
        with suppress(grpc.RpcError):
            call.cancel()
