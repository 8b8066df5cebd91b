"""Streams share the server fairly, and one whose link goes silent is noticed."""

import asyncio
import json
import select
import socket
import time
from contextlib import ExitStack, contextmanager
from threading import Event, Thread
from types import SimpleNamespace

import grpc
import pytest
from websockets.sync.client import connect

from earscape import Engine
from earscape.server.dataplane import DataPlane
from earscape.server.pacing import Pacer
from earscape.server.stream_load import StreamLoad
from earscape.server.streams import serve_stream
from tests.support.server import eventually, running_server
from tests.support.streams import CONFIG, open_listen


class Flood:
    """A connection whose next chunk has always arrived, so that receiving it never yields."""

    def __init__(self, chunks):
        self.left = [None, *[bytes(64)] * chunks, CONFIG]

    async def receive(self):
        return self.left.pop()

    async def send(self, message):
        pass


def test_a_fast_stream_lets_others_run_and_leaves_most_of_the_time_to_requests():
    plane = DataPlane(Engine())

    async def flood():
        async with plane.stream("grpc", {}, "fast") as ticket:
            await serve_stream(plane, Flood(20_000), ticket)

    async def beside_it():
        task = asyncio.create_task(flood())
        turns = 0
        started_s = time.thread_time()
        while not task.done():
            await asyncio.sleep(0)
            turns += 1
        assert (time.thread_time() - started_s) / turns < 0.005

        async with plane.request("rest", "scene", {}, "waiting"):
            started_s = time.thread_time()
            wall_s = time.monotonic()
            await flood()
        assert time.thread_time() - started_s < (time.monotonic() - wall_s) / 2

    asyncio.run(beside_it())


def test_a_stream_that_is_catching_up_does_not_wait_for_requests():
    pause = Pacer(requests_waiting=lambda: True).pause(audio_s=58, messages=3000, elapsed_s=60)
    assert pause.send(None) is None  # it yields to the loop, with no timer to wait for
    with pytest.raises(StopIteration):
        pause.send(None)


def test_a_stream_is_refused_before_the_others_would_lag():
    def streams(count, cpu_s, audio_s=10):
        return [SimpleNamespace(cpu_s=cpu_s, messages=12 * audio_s, audio_s=audio_s)] * count

    load = StreamLoad(cores=1)
    assert load.has_room(streams(400, cpu_s=0.005))
    assert not load.has_room(streams(100, cpu_s=0.1))  # a model that is 20 times as costly
    assert not load.has_room(streams(5, cpu_s=0.1) + streams(200, 0, 0))  # just opened
    assert not StreamLoad(cores=0.5).has_room(streams(400, cpu_s=0.005))
    for _ in range(20):
        load.observe_lag(0.1)
    assert not load.has_room(streams(50, cpu_s=0.005))
    assert load.has_room(streams(3, cpu_s=0.005))


@contextmanager
def link_to(port, silent):
    """Give the address of a relay that passes nothing on, and closes nothing, once `silent`."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:

        def relay():
            near = stack.enter_context(listener.accept()[0])
            far = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            while not silent.is_set():
                for end in select.select([near, far], [], [], 0.05)[0]:
                    (far if end is near else near).sendall(end.recv(1 << 16))

        Thread(target=relay, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def test_a_silent_link_is_noticed_in_40_seconds():
    silent = Event()
    done = Event()

    def held_open():
        yield CONFIG
        done.wait(90)

    with (
        running_server(EARSCAPE_IDLE_TIMEOUT_S="600") as server,
        link_to(int(server.address.rpartition(":")[2]), silent) as grpc_link,
        link_to(server.http.base_url.port, silent) as http_link,
        grpc.insecure_channel(grpc_link) as channel,
        connect(
            f"ws://{http_link}/v1/stream", proxy=None, ping_interval=None, close_timeout=0
        ) as ws,
    ):
        call = open_listen(channel, held_open())
        ws.send(json.dumps(CONFIG))
        eventually(lambda: server.metric("earscape_open_streams") == 2)
        silent.set()
        try:
            eventually(lambda: len(server.records()) == 2, 50)
        finally:
            done.set()
            call.cancel()
        assert all(35 < record["seconds"] < 45 for record in server.records())
