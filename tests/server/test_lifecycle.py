import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx
import pytest

from earscape import Client, Options
from tests.support.models import copy_bundled
from tests.support.server import SCENE_VERSION, eventually, running_server
from tests.support.sounds import sample, saved
from tests.support.streams import CONFIG, over_grpc, over_websocket, pcm

CLIP = saved(sample("music"))


def held_open(release):
    yield from (CONFIG, pcm(sample("music")))
    release.wait(60)


def test_models_are_swapped_with_no_failed_request(tmp_path):
    done = threading.Event()
    seen = []
    with running_server("--models", tmp_path) as server, ThreadPoolExecutor() as pool:

        def traffic():
            while not done.wait(0.02):
                seen.append(server.result("scene", CLIP)["model"]["version"])

        def serves(version):
            return server.result("scene", CLIP)["model"]["version"] == version

        requests = pool.submit(traffic)
        stream = pool.submit(over_grpc, server, held_open(done))
        try:
            eventually(lambda: server.metric("earscape_audio_seconds_total", task="live_scene"))
            weights = copy_bundled(tmp_path, "draft", 2) / "model.onnx"
            whole = weights.read_bytes()
            weights.write_bytes(whole[:1000])
            weights = (tmp_path / "draft").rename(tmp_path / "scene") / "2/model.onnx"
            eventually(lambda: "scene:2 is damaged" in server.log.read_text())
            assert serves(SCENE_VERSION)
            weights.write_bytes(whole)
            eventually(lambda: serves("2"))
            weights.write_bytes(b"overwritten in place")
            eventually(lambda: server.log.read_text().count("scene:2 is damaged") == 2)
            assert serves("2")
            shutil.rmtree(weights.parent)
            eventually(lambda: serves(SCENE_VERSION))
            copy_bundled(tmp_path, "scene", 3)
            eventually(lambda: seen[-1] == "3")
        finally:
            done.set()
        requests.result()
        assert stream.result()[-1][1]["model"]["version"] == SCENE_VERSION


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_drains_both_protocols(number):
    release = threading.Event()
    minutes = pcm(sample("music", 1200))
    raw = {"encoding": "pcm_s16le", "sample_rate": 16000}

    def upload():
        yield minutes[:100_000]
        release.wait(60)
        yield minutes[100_000:200_000]

    with running_server() as server, ThreadPoolExecutor() as pool, Client(server.address) as client:
        streams = [
            pool.submit(talk, server, held_open(release)) for talk in (over_grpc, over_websocket)
        ]
        rest = pool.submit(server.result, "scene", upload(), **raw)
        eventually(lambda: server.metric("earscape_open_streams") == 2)
        eventually(lambda: server.metric("earscape_queue_depth") == 1)
        unary = pool.submit(client.scene, minutes, Options(**raw))
        eventually(lambda: server.metric("earscape_queue_depth") == 2 or unary.done())
        server.process.send_signal(number)

        over_rpc, over_socket = (stream.result(30)[-1][1] for stream in streams)
        assert (over_rpc["grpc"], over_socket["code"]) == (
            grpc.StatusCode.UNAVAILABLE,
            "shutting_down",
        )
        # An open connection is answered once more, and a new one is refused, so can go elsewhere.
        readiness = server.http.get("/readyz")
        assert (readiness.status_code, readiness.headers["connection"]) == (503, "close")
        with pytest.raises(httpx.ConnectError):
            server.post("scene", CLIP)
        release.set()
        assert rest.result()["label"] == unary.result().label == "music"
        assert server.process.wait(30) == 0
        assert '"error"' not in server.log.read_text()


def test_the_drain_has_a_deadline():
    release = threading.Event()

    def stalled():
        yield b"RIFF"
        release.wait(60)

    with running_server(EARSCAPE_DRAIN_TIMEOUT_S="0.5") as server, ThreadPoolExecutor() as pool:
        pool.submit(server.post, "scene", stalled())
        eventually(lambda: server.metric("earscape_queue_depth") == 1)
        server.process.terminate()
        assert server.process.wait(30) == 0
        release.set()
        assert '"code": "shutting_down"' in server.log.read_text()
