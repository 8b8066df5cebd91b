"""A slow or vanished client costs bounded memory, and holds nobody else up."""

import gc
import json
import socket
import threading
import time
import tracemalloc
from contextlib import suppress
from functools import partial

import grpc
import pytest
from websockets.exceptions import ConnectionClosed

from earscape import ListenConfig
from tests.support.server import eventually, running_server
from tests.support.sounds import SAMPLES, sample
from tests.support.streams import CONFIG, open_listen, open_socket, over_grpc, pcm


@pytest.mark.parametrize("task", ["scene", "chainsaw", "egocentric"])
def test_a_session_keeps_nothing_of_its_past(engine, task):
    session = engine.listen(ListenConfig(task=task, sample_rate=16000))
    minute = b"".join(pcm(sample(name, 20)) for name in SAMPLES)

    def held_after(minutes):
        for _ in range(minutes):
            session.push(minute)
        gc.collect()
        ours = [tracemalloc.Filter(True, "*/earscape/*")]  # other tests' threads allocate too
        return sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces(ours).traces)

    tracemalloc.start()
    early, late = held_after(3), held_after(12)
    tracemalloc.stop()
    assert late - early < 40_000  # caches settle; keeping the windows would take far more


def _wait_until_stalled(progress):
    seen = None
    while seen != progress():
        seen = progress()
        time.sleep(1)
    return seen


def test_a_grpc_client_that_does_not_read_is_made_to_wait(server):
    count, second = 0, pcm(sample("music", 1))

    def endless():
        nonlocal count
        yield CONFIG
        while count < 20_000:
            count += 1
            yield second

    small_window = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with grpc.insecure_channel(server.address, small_window) as channel:
        call = open_listen(channel, endless())
        assert _wait_until_stalled(lambda: count) < 20_000
        assert over_grpc(server, [CONFIG, second])[-1][0] == "summary"
        call.cancel()


def test_a_websocket_client_is_made_to_wait_for_the_server(server):
    """All that the client has sent is either answered or in the sockets' buffers."""
    second, count, answered_s = pcm(sample("music", 1)), 0, 0.0
    with open_socket(server) as websocket:
        websocket.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 16)
        websocket.send(json.dumps(CONFIG))

        def flood():
            nonlocal count
            with suppress(ConnectionClosed):
                while count < 2000:
                    websocket.send(second)
                    count += 1

        sender = threading.Thread(target=flood)
        sender.start()
        while sender.is_alive():
            (fields,) = json.loads(websocket.recv(30)).values()
            answered_s = fields["end_s"]
            assert (count - answered_s) * len(second) < 32e6
    assert answered_s > 900


def test_abandoned_streams_give_their_places_back():
    audio = pcm(sample("music", 1))
    with running_server(EARSCAPE_MAX_STREAMS="20") as server:
        for _ in range(30):
            with open_socket(server) as websocket:
                websocket.send(json.dumps(CONFIG))
                websocket.send(audio)
                assert "window" in websocket.recv(30)
                websocket.socket.shutdown(socket.SHUT_RDWR)
            with grpc.insecure_channel(server.address) as channel:
                call = open_listen(channel, [CONFIG, *[audio] * 50])
                assert next(call).HasField("window")
                call.cancel()
        assert over_grpc(server, [CONFIG, audio])[-1][0] == "summary"
        heard_s = partial(server.metric, "earscape_audio_seconds_total", protocol="websocket")
        eventually(lambda: heard_s() == 30)  # they are charged all the same
        assert "Traceback" not in server.log.read_text()
