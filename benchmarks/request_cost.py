"""Server CPU for a 10 s WAV over HTTP and gRPC, as a ratio to the peer in the same run."""

import io
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
import typer

from benchmarks.harness import EARSCAPE, SAMPLES, Server, peak_mb, serving
from earscape import Client
from earscape_training.yamnet.importing import import_model


def ten_second_wav() -> bytes:
    """Return the clip that costs are measured on."""
    music, rate = soundfile.read(SAMPLES / "music.wav")
    clip = io.BytesIO()
    soundfile.write(clip, np.resize(music, 10 * rate), rate, format="WAV")
    return clip.getvalue()


def main(yamnet: Path, rounds: int = 5) -> None:
    """Take turns between the servers, so that all meet the same machine."""
    clip = ten_second_wav()
    models = tempfile.TemporaryDirectory()
    list(import_model(yamnet, Path(models.name), None, None, None))
    with (
        models,
        serving([*EARSCAPE, "serve", "--models", models.name]) as with_yamnet,
        serving([sys.executable, "-m", "benchmarks.peer", str(yamnet)]) as peer,
        serving([*EARSCAPE, "serve"]) as ours,
        Client(ours.grpc_address) as client,
    ):

        def post(server: Server, **options: str) -> None:
            server.http.post("/v1/scene", content=clip, params=options).raise_for_status()

        cases = {
            "YAMNet on LiteRT": (peer, lambda: post(peer), 40),
            "Earscape, REST": (ours, lambda: post(ours), 400),
            "Earscape, gRPC": (ours, lambda: client.scene(clip), 400),
            "Imported YAMNet": (with_yamnet, lambda: post(with_yamnet, model="yamnet"), 40),
            "scene-accurate": (with_yamnet, lambda: post(with_yamnet, model="scene-accurate"), 40),
        }
        # The first round warms them up.
        costs = np.array([[_cpu_ms(*case) for case in cases.values()] for _ in range(rounds + 1)])[
            1:
        ]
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
