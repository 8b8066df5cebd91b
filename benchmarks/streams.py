"""Live streams on one server core: latency, fairness, cost and memory. Linux only."""

import asyncio
import gc
import json
import math
import os
import random
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle, repeat
from multiprocessing import Process, get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import grpc
import httpx
import numpy as np
import soundfile
import typer
import uvloop
from websockets.sync.client import connect

from benchmarks.harness import EARSCAPE, SAMPLES, Server, serving, ten_second_wav
from benchmarks.interfaces import made
from earscape import Client, Heartbeat, ListenConfig
from earscape.v1 import earscape_pb2 as pb

_RATE = 16000
_CHUNK = 1600
_FLOOD_S = 120
_AUDIO = soundfile.read(SAMPLES / "journey.ogg", dtype="int16")[0].tobytes()
_CONFIG = pb.ListenRequest(config=pb.ListenConfig(sample_rate=_RATE))

app = typer.Typer()


@app.command()
def latency(streams: int = 500, seconds: int = 15, upload: bool = False) -> None:
    """Time each window from its last sample; with --upload, beside uploads of an hour each."""
    with _on_one_core() as server:
        time.sleep(3)  # the energy sampler loads in a server's first seconds

        async def load() -> list[list[float]]:
            return await asyncio.gather(*(_phone(server, seconds) for _ in range(streams)))

        gc.freeze()  # a pause of this process would count as the server's
        if upload:  # from another process, so that it does not hold up the phones' timers
            Process(target=_upload_hours, args=(server,), daemon=True).start()
        cpu_s = server.cpu_s()
        served = [delays for delays in uvloop.run(load()) if delays]
        share = (server.cpu_s() - cpu_s) / seconds
    p50, p99 = 1000 * np.percentile(np.concatenate(served), [50, 99])
    print(
        f"{len(served)} streams served and {streams - len(served)} refused: "
        f"p50 {p50:.1f} ms, p99 {p99:.1f} ms, {share:.0%} of a core"
    )


@app.command()
def fairness(chunk_bytes: int = 640, requests: int = 200) -> None:
    """Time a 10 s request alone, and beside a stream that sends as fast as it can."""
    clip = ten_second_wav()
    with _on_one_core() as server:
        time.sleep(3)

        def median_ms() -> float:
            responses = (server.http.post("/v1/scene", content=clip) for _ in range(requests))
            return 1000 * float(np.median([x.elapsed.total_seconds() for x in responses]))

        print(f"Alone: {median_ms():.1f} ms")
        for name, flood in (("WebSocket", _flood_websocket), ("gRPC", _flood_grpc)):
            sender = get_context("spawn").Process(
                target=flood, args=(server.http.base_url.port, server.grpc_address, chunk_bytes)
            )
            sender.start()
            while "earscape_open_streams 1" not in server.http.get("/metrics").text:
                time.sleep(0.2)
            print(f"Beside a fast {name} stream: {median_ms():.1f} ms")
            sender.terminate()
            while "earscape_open_streams 0" not in server.http.get("/metrics").text:
                time.sleep(0.2)


@app.command()
def opus(seconds: int = 3600) -> None:
    """Compare the server's CPU for Opus that is streamed a packet at a time, and for the file."""
    with TemporaryDirectory() as scratch, _on_one_core() as server:
        path = made(Path(scratch, "journey.opus"), seconds)
        packets = (bytes(packet) for packet in av.open(path).demux() if packet.size)
        time.sleep(3)
        start_s = server.cpu_s()
        server.http.post("/v1/timeline", content=path.read_bytes()).raise_for_status()
        file_s = server.cpu_s() - start_s
        with Client(server.grpc_address) as client:
            deque(client.listen(packets, ListenConfig(encoding="opus")), maxlen=0)
        stream_s = server.cpu_s() - start_s - file_s
    print(f"The file {file_s:.2f} s, the stream {stream_s:.2f} s: {stream_s / file_s:.1f} times")


@app.command()
def memory() -> None:
    """Print the server's memory through 24 hours of one stream, then 1,000 abandoned streams."""
    with _on_one_core() as server:

        def report(after: str) -> None:
            print(f"After {after}: {server.process.memory_info().rss / 1e6:.0f} MB", flush=True)

        config = ListenConfig(sample_rate=_RATE, changes_only=True, heartbeat_s=1)
        hours = [1, 12, 24]
        with Client(server.grpc_address) as client:
            day = repeat(_AUDIO, 24 * 3600 * _RATE * 2 // len(_AUDIO) + 1)
            for message in client.listen(day, config):
                if hours and isinstance(message, Heartbeat) and message.offset_s > hours[0] * 3600:
                    report(f"{hours.pop(0)} h")
        for count in range(1, 1001):
            asyncio.run(_abandon(server))
            if count in {100, 1000}:
                report(f"{count} abandoned streams")


@contextmanager
def _on_one_core() -> Iterator[Server]:
    first, *others = sorted(os.sched_getaffinity(0))
    with serving(["taskset", "--cpu-list", str(first), *EARSCAPE, "serve"]) as server:
        os.sched_setaffinity(0, others or [first])
        yield server


def _connect(server: Server) -> tuple[grpc.aio.Channel, grpc.aio.StreamStreamCall]:
    """Open a connection of its own, as each phone has."""
    channel = grpc.aio.insecure_channel(
        server.grpc_address, [("grpc.use_local_subchannel_pool", 1)]
    )
    method = channel.stream_stream(
        "/earscape.v1.EarscapeService/Listen",
        pb.ListenRequest.SerializeToString,
        pb.ListenResponse.FromString,
    )
    return channel, method()


async def _phone(server: Server, seconds: int) -> list[float]:
    await asyncio.sleep(random.uniform(0, 2.4))  # noqa: S311
    channel, call = _connect(server)
    # From when each chunk was due, so that a client held up by the server still counts the wait.
    due = time.monotonic() + np.arange(1, seconds * 10 + 1) / 10

    async def speak() -> None:
        await call.write(_CONFIG)
        for index, at in enumerate(due):
            await asyncio.sleep(at - time.monotonic())
            start = index * 2 * _CHUNK % len(_AUDIO)
            await call.write(pb.ListenRequest(audio=_AUDIO[start : start + 2 * _CHUNK]))
        await call.done_writing()

    async with channel:
        speaking = asyncio.create_task(speak())
        delays = []
        try:
            async for response in call:
                if response.HasField("window"):
                    last_sample = round(response.window.start_s * _RATE) + 15600
                    if (chunk := math.ceil(last_sample / _CHUNK) - 1) < len(due):
                        delays.append(time.monotonic() - due[chunk])
        except grpc.RpcError as error:
            # A write that crosses the refusal replaces its status with one of the client's own.
            crossed = error.details() == "Internal error from Core"
            if delays or not (crossed or error.code() == grpc.StatusCode.UNAVAILABLE):
                raise
        await asyncio.gather(speaking, return_exceptions=not delays)
    return delays


async def _abandon(server: Server) -> None:
    channel, call = _connect(server)
    await call.write(_CONFIG)
    await call.write(pb.ListenRequest(audio=_AUDIO[: 5 * _RATE]))
    await call.read()
    await channel.close()


def _fast_chunks(size: int) -> Iterator[bytes]:
    until = time.monotonic() + _FLOOD_S
    for start in cycle(range(0, len(_AUDIO), size)):
        if time.monotonic() > until:
            return
        yield _AUDIO[start : start + size]


def _flood_websocket(port: int, _: str, size: int) -> None:
    with connect(f"ws://127.0.0.1:{port}/v1/stream", proxy=None, max_queue=None) as socket:
        socket.send(json.dumps({"sample_rate": _RATE}))
        for chunk in _fast_chunks(size):
            socket.send(chunk)


def _flood_grpc(_: int, address: str, size: int) -> None:
    with Client(address) as client:
        deque(client.listen(_fast_chunks(size), ListenConfig(sample_rate=_RATE)), maxlen=0)


def _upload_hours(server: Server) -> None:
    time.sleep(1)  # the first phones connect
    options = {"encoding": "pcm_s16le", "sample_rate": _RATE}
    with suppress(httpx.TransportError):  # the server has stopped
        while True:
            hour = repeat(_AUDIO, 3600 * _RATE * 2 // len(_AUDIO))
            server.http.post("/v1/timeline", content=hour, params=options)


if __name__ == "__main__":
    app()
