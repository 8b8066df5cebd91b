"""The service under too much work and under very much work, and what its metering costs."""

import io
import logging
import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import numpy as np
import soundfile
import typer

from benchmarks.harness import EARSCAPE, SAMPLES, Server, peak_mb, serving, ten_second_wav
from earscape import Engine
from earscape.observability import logs
from earscape.observability.metrics import Metrics
from earscape.server.records import RequestRecord, request_id
from earscape.tasks import TASKS

app = typer.Typer()


@app.command()
def overload(factor: float = 5, seconds: float = 60) -> None:
    """Offer some times the measured capacity, at a steady rate, whatever the server answers."""
    body = (SAMPLES / "journey.ogg").read_bytes()
    with serving([*EARSCAPE, "serve"]) as server, ThreadPoolExecutor(200) as pool:

        def capacity() -> float:
            started = time.perf_counter()
            with ThreadPoolExecutor(4) as four:
                statuses = set(four.map(lambda _: _timed(server, body)[0], range(100)))
            return 100 / (time.perf_counter() - started) if statuses == {200} else 0

        before = capacity()
        started = time.perf_counter()
        sent = []
        probes = []
        for count in range(round(before * factor * seconds)):
            time.sleep(max(0, started + count / before / factor - time.perf_counter()))
            sent.append(pool.submit(_timed, server, body))
            if count % 50 == 0:
                probes.append(pool.submit(_timed, server, None))
        answers, health = ([future.result() for future in some] for some in (sent, probes))
        print(f"Capacity {before:.1f} a second; statuses {dict(Counter(s for s, _ in answers))}")
        for name, times in (
            ("503", [t for s, t in answers if s == 503]),
            ("/healthz", [t for _, t in health]),
        ):
            print(f"{name}: p99 {np.percentile(times, 99) * 1000:.0f} ms")
        print(f"/healthz statuses {dict(Counter(s for s, _ in health))}")
        print(f"Peak {peak_mb(server.process.pid):.0f} MB; capacity afterwards {capacity():.1f}")


@app.command()
def soak(requests: int = 100_000) -> None:
    """Send short clips to every task, a tenth of them bad, and print the server's memory."""
    clip = io.BytesIO()
    soundfile.write(clip, soundfile.read(SAMPLES / "wind.wav", 8000)[0], 16000, format="WAV")
    with serving([*EARSCAPE, "serve"]) as server:
        connection = HTTPConnection("127.0.0.1", server.http.base_url.port)
        for count in range(1, requests + 1):
            task = list(TASKS)[count % len(TASKS)]
            connection.request("POST", f"/v1/{task}", clip.getvalue() if count % 10 else b"bad")
            response = connection.getresponse()
            response.read()
            if response.status >= 500:
                raise RuntimeError(f"Request {count} got {response.status}.")
            if count % (requests // 10) == 0:
                print(f"{count}: {server.process.memory_info().rss / 1e6:.1f} MB", flush=True)


@app.command()
def metering(rounds: int = 2000) -> None:
    """Time pricing, metrics and the log line, each time straight after a real 10 s request."""
    clip = ten_second_wav()
    engine = Engine()
    metrics = Metrics()
    spent_s = 0.0
    logs.configure("json")
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        logging.getLogger().handlers[0].setStream(nowhere)
        for _ in range(rounds):
            result = engine.scene(clip)
            started_s = time.thread_time()
            with RequestRecord(metrics, "rest", "scene", request_id(None)) as record:
                result.usage = engine.meter.usage(result.usage.cpu_s)
                record.count_result(result)
            spent_s += time.thread_time() - started_s
    with serving([*EARSCAPE, "serve"]) as server:
        time.sleep(5)  # the sampler starts
        before = server.cpu_s()
        time.sleep(20)
        idle = (server.cpu_s() - before) / 20
        before = server.cpu_s()
        for _ in range(rounds):
            server.http.post("/v1/scene", content=clip).raise_for_status()
        request_s = (server.cpu_s() - before) / rounds
    share = spent_s / rounds / request_s
    print(f"{spent_s / rounds * 1e6:.0f} µs of a {request_s * 1000:.2f} ms request: {share:.1%}")
    print(f"Idle, with the sampler running: {idle:.2%} of a core")


def _timed(server: Server, body: bytes | None) -> tuple[int, float]:
    started = time.perf_counter()
    connection = HTTPConnection("127.0.0.1", server.http.base_url.port)
    try:
        connection.request("POST" if body else "GET", "/v1/scene" if body else "/healthz", body)
        return connection.getresponse().status, time.perf_counter() - started
    finally:
        connection.close()


if __name__ == "__main__":
    app()
