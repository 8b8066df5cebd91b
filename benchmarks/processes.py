"""Several processes: their requests a second, and their memory under the largest calls."""

import io
import re
import selectors
import socket
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial

import grpc
import numpy as np
import soundfile
import typer

from benchmarks.harness import EARSCAPE, Server, serving, ten_second_wav
from earscape.v1 import earscape_pb2 as pb

app = typer.Typer()


@app.command()
def throughput(processes: int = 2, connections: int = 16, rounds: int = 5) -> None:
    """Compare requests a second for a 10 s WAV with those of one process, taking turns."""
    clip = ten_second_wav()
    request = b"POST /v1/scene HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % len(clip) + clip
    with (
        serving([*EARSCAPE, "serve"]) as one,
        serving([*EARSCAPE, "serve"], processes) as several,
    ):
        time.sleep(3)  # the energy sampler loads in a server's first seconds
        rates = np.array(
            [
                [_rate(server, request, connections) for server in (one, several)]
                for _ in range(rounds)
            ]
        )
    ratios = rates[:, 1] / rates[:, 0]
    alone, together = np.median(rates, axis=0)
    print(
        f"One process {alone:.0f} a second, {processes} processes {together:.0f}: "
        f"{np.median(ratios):.2f} times ({ratios.min():.2f} to {ratios.max():.2f})"
    )


@app.command()
def memory(processes: int = 2, calls: int = 68, hours: int = 48) -> None:
    """Print the peak memory at the default limits, under large messages and large answers."""
    noise = np.random.default_rng(0).integers(-999, 999, 57 << 20, "i2")  # 114 MiB
    unary = pb.ClassifySceneRequest(audio=_saved([noise], 16000, "WAV")).SerializeToString()
    chunk = pb.ListenRequest(audio=noise.tobytes()).SerializeToString()
    days = _saved([np.zeros(3600 * 4000, "i2")] * hours, 4000, "FLAC")
    with serving([*EARSCAPE, "serve"], processes) as server:

        def timeline() -> str:
            closing = {"connection": "close"}
            return str(server.http.post("/v1/timeline", content=days, headers=closing).status_code)

        print(f"Idle: {server.resident_mib():.0f} MiB")
        for name, call, count in (
            ("calls of 114 MiB", partial(_call, server, "ClassifyScene", unary), calls),
            ("streams with a chunk of 114 MiB", partial(_call, server, "Listen", chunk), calls),
            (f"timelines of {hours} hours", timeline, 8),
        ):
            print(f"{count} {name}: {_at_once(server, call, count)}", flush=True)


def _rate(server: Server, request: bytes, connections: int, seconds: float = 2) -> float:
    """Keep each connection busy, with a client that leaves most of the cores to the server."""
    answered = 0
    with selectors.DefaultSelector() as selector, ExitStack() as stack:
        for _ in range(connections):
            link = socket.create_connection(("127.0.0.1", server.http.base_url.port))
            selector.register(stack.enter_context(link), selectors.EVENT_READ, (link, bytearray()))
            link.sendall(request)
        started_s = time.perf_counter()
        while time.perf_counter() < started_s + seconds:
            for key, _ in selector.select(seconds):
                link, response = key.data
                response += link.recv(1 << 16)
                head, _, body = response.partition(b"\r\n\r\n")
                if body and len(body) == int(re.findall(rb"content-length: (\d+)", head)[0]):
                    if not head.startswith(b"HTTP/1.1 200"):
                        raise RuntimeError(body.decode())
                    answered += 1
                    response.clear()
                    link.sendall(request)
        return answered / (time.perf_counter() - started_s)


def _saved(blocks: list[np.ndarray], rate: int, form: str) -> bytes:
    content = io.BytesIO()
    with soundfile.SoundFile(content, "w", rate, 1, format=form) as file:
        for block in blocks:
            file.write(block)
    return content.getvalue()


def _call(server: Server, method: str, message: bytes) -> str:
    own_connection = [("grpc.use_local_subchannel_pool", 1)]
    with grpc.insecure_channel(server.grpc_address, own_connection) as channel:
        try:
            channel.unary_unary(f"/earscape.v1.EarscapeService/{method}")(message, 600)
        except grpc.RpcError as error:
            return error.code().name
    return "OK"


def _at_once(server: Server, call: Callable[[], str], count: int) -> str:
    peak_mib = 0.0
    with ThreadPoolExecutor(count) as pool:
        futures = [pool.submit(call) for _ in range(count)]
        while wait(futures, 0.02).not_done:
            peak_mib = max(peak_mib, server.resident_mib())
    return f"{peak_mib:.0f} MiB at most, {dict(Counter(x.result() for x in futures))}"


if __name__ == "__main__":
    app()
