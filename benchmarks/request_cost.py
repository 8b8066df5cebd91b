"""Server CPU for a 10 s WAV, as a ratio to the fastest YAMNet that we know, in the same run."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import typer

from benchmarks.harness import EARSCAPE, Server, peak_mb, serving, ten_second_wav
from earscape import Client
from earscape_training.yamnet.importing import import_model


def main(yamnet: Path, rounds: int = 5) -> None:
    """Take turns between the servers, so that all meet the same machine."""
    clip = ten_second_wav()
    models = tempfile.TemporaryDirectory()
    import_model(yamnet, Path(models.name), None, None, None)
    with (
        models,
        serving([*EARSCAPE, "serve", "--models", models.name]) as anchor,
        serving([sys.executable, "-m", "benchmarks.peer", str(yamnet)]) as peer,
        serving([*EARSCAPE, "serve"]) as ours,
        Client(ours.grpc_address) as client,
    ):
        time.sleep(3)  # the energy sampler loads in a server's first seconds

        def post(server: Server, **options: str) -> None:
            server.http.post("/v1/scene", content=clip, params=options).raise_for_status()

        cases = {
            "YAMNet on ONNX Runtime": (anchor, lambda: post(anchor, model="yamnet"), 60),
            "YAMNet on LiteRT": (peer, lambda: post(peer), 30),
            "Earscape, REST": (ours, lambda: post(ours), 300),
            "Earscape, gRPC": (ours, lambda: client.scene(clip), 300),
        }
        # The first round warms them up.
        _, *timed = ([_cpu_ms(*case) for case in cases.values()] for _ in range(rounds + 1))
        costs = np.array(timed)
        for column, (name, (server, *_)) in enumerate(cases.items()):
            ratios = costs[:, 0] / costs[:, column]
            print(
                f"{name}: {np.median(costs[:, column]):.2f} ms a request, "
                f"{np.median(ratios):.1f} times cheaper "
                f"({ratios.min():.1f} to {ratios.max():.1f}), "
                f"ready in {server.ready_s:.2f} s, {peak_mb(server.process.pid):.0f} MB"
            )


def _cpu_ms(server: Server, request: Callable[[], object], count: int) -> float:
    before = server.cpu_s()
    for _ in range(count):
        request()
    return (server.cpu_s() - before) / count * 1000


if __name__ == "__main__":
    typer.run(main)
