"""Two replicas behind a real nginx."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import takewhile
from threading import Event

import httpx
import numpy as np
import pytest

from earscape import Change, Client, ListenConfig, Span
from tests.support.needs import ROOT, program
from tests.support.server import eventually, free_port, running, running_server
from tests.support.sounds import sample, saved
from tests.support.streams import CONFIG, chunks, over_websocket, pcm

CLIP = saved(sample("music"))


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        replicas = [stack.enter_context(running_server()) for _ in range(2)]
        http, grpc = (f"127.0.0.1:{free_port()}" for _ in range(2))
        site = (ROOT / "docker/nginx.conf").read_text()
        site = site.replace("listen 8080", f"listen {http}").replace(
            "listen 8081", f"listen {grpc}"
        )
        for number, replica in enumerate(replicas, 1):
            site = site.replace(f"earscape-{number}:8000", replica.http.base_url.netloc.decode())
            site = site.replace(f"earscape-{number}:50051", replica.address)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        main = f"daemon off; pid pid; events {{}} http {{ access_log off; {paths}\n{site} }}"
        (tmp_path / "nginx.conf").write_text(main)
        stack.enter_context(
            running(program("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "log")
        )
        client = stack.enter_context(
            httpx.Client(base_url=f"http://{http}", timeout=60, trust_env=False)
        )
        eventually(lambda: client.get("/readyz").is_success)
        yield replace(replicas[0], http=client, address=grpc), replicas


def test_killing_one_loses_only_what_was_on_it(cluster):
    front, replicas = cluster

    def all_three_protocols(client):
        assert front.result("scene", saved(sample("music", 60)))["label"] == "music"
        assert client.scene(CLIP).label == "music"
        assert over_websocket(front, [CONFIG, pcm(sample("music"))])[-1][0] == "summary"

    with Client(front.address, timeout_s=60) as client:
        for _ in range(3):
            all_three_protocols(client)
        assert all(replica.metric("earscape_requests_total", code="ok") for replica in replicas)

        audio = chunks(pcm(sample("music", 20)))
        killed = Event()
        messages = []

        def source():
            yield from audio[:100]
            killed.wait(30)
            yield from audio[100:]

        for message in client.listen(source(), ListenConfig(sample_rate=16000)):
            messages.append(message)
            if isinstance(message, Change):
                (busy,) = [r for r in replicas if r.metric("earscape_open_streams")]
                busy.process.kill()
                busy.process.wait()
                killed.set()
        starts_s = [message.start_s for message in messages if isinstance(message, Span)]
        assert starts_s == pytest.approx(0.48 * np.arange(41))
        for _ in range(4):
            all_three_protocols(client)


def test_stopping_one_during_an_upload_fails_no_call(cluster):
    front, replicas = cluster
    release = Event()
    large = saved(sample("music", 30))  # more than nginx would hold for a second try

    def slow_upload():
        yield large[:100_000]
        release.wait(60)
        yield large[100_000:]

    def calls(post):
        return [post(large) for _ in takewhile(lambda _: not release.is_set(), range(5000))]

    with Client(front.address, timeout_s=60) as client, ThreadPoolExecutor(5) as pool:
        upload = pool.submit(front.result, "scene", slow_upload())
        (busy,) = eventually(lambda: [r for r in replicas if r.metric("earscape_queue_depth")])
        ways = [lambda x: front.result("scene", x)["label"], lambda x: client.scene(x).label]
        traffic = [pool.submit(calls, way) for way in ways * 2]
        try:
            eventually(lambda: busy.metric("earscape_requests_total", code="ok") > 4)
            busy.process.terminate()
            time.sleep(2.5)
            assert busy.process.poll() is None
        finally:
            release.set()
        assert upload.result()["label"] == "music"
        assert busy.process.wait(30) == 0
        assert all(set(labels.result()) == {"music"} for labels in traffic)
