"""Live streams on one server core: latency under load, and memory over a day. Linux only."""

import asyncio
import gc
import math
import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import repeat
from multiprocessing import Process

import grpc
import httpx
import numpy as np
import soundfile
import typer

from benchmarks.harness import EARSCAPE, SAMPLES, Server, serving
from earscape import Client, Heartbeat, ListenConfig
from earscape.v1 import earscape_pb2 as pb

_RATE, _CHUNK = 16000, 1600
_AUDIO = soundfile.read(SAMPLES / "journey.ogg", dtype="int16")[0].tobytes()
_CONFIG = pb.ListenRequest(config=pb.ListenConfig(sample_rate=_RATE))

app = typer.Typer()


@app.command()
def latency(streams: int = 150, seconds: int = 15, upload: bool = False) -> None:
    """Time each window from its last sample; with --upload, beside uploads of an hour each."""
    with _on_one_core() as server:
        time.sleep(2)  # the energy sampler loads in a server's first second

        async def load() -> list[list[float]]:
            return await asyncio.gather(*(_phone(server, seconds) for _ in range(streams)))

        gc.freeze()  # a pause of this process would count as the server's
        if upload:  # from another process, so that it does not hold up the phones' timers
            Process(target=_upload_hours, args=(server,), daemon=True).start()
        cpu_s, started = server.cpu_s(), time.monotonic()
        delays_ms = 1000 * np.concatenate(asyncio.run(load()))
        share = (server.cpu_s() - cpu_s) / (time.monotonic() - started)
    p50, p99 = np.percentile(delays_ms, [50, 99])
    print(
        f"{streams} streams, {len(delays_ms)} windows: p50 {p50:.1f} ms, p99 {p99:.1f} ms, ", end=""
    )
    print(f"{share:.0%} of a core")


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
        os.sched_setaffinity(0, others)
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
    await call.write(_CONFIG)
    # From when each chunk was due, so that a client held up by the server still counts the wait.
    due = time.monotonic() + np.arange(1, seconds * 10 + 1) / 10

    async def speak() -> None:
        for index, at in enumerate(due):
            await asyncio.sleep(at - time.monotonic())
            start = index * 2 * _CHUNK % len(_AUDIO)
            await call.write(pb.ListenRequest(audio=_AUDIO[start : start + 2 * _CHUNK]))
        await call.done_writing()

    async with channel:
        speaking, delays = asyncio.create_task(speak()), []
        async for response in call:
            if response.HasField("window"):
                last_sample = round(response.window.start_s * _RATE) + 15600
                if (chunk := math.ceil(last_sample / _CHUNK) - 1) < len(due):
                    delays.append(time.monotonic() - due[chunk])
        await speaking
    return delays


async def _abandon(server: Server) -> None:
    channel, call = _connect(server)
    await call.write(_CONFIG)
    await call.write(pb.ListenRequest(audio=_AUDIO[: 5 * _RATE]))
    await call.read()
    await channel.close()


def _upload_hours(server: Server) -> None:
    time.sleep(1)  # the first phones connect
    options = {"encoding": "pcm_s16le", "sample_rate": _RATE}
    with suppress(httpx.TransportError):  # the server has stopped
        while True:
            hour = repeat(_AUDIO, 3600 * _RATE * 2 // len(_AUDIO))
            server.http.post("/v1/timeline", content=hour, params=options)


if __name__ == "__main__":
    app()
