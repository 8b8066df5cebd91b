"""Server CPU for a 10 s WAV over HTTP, as a ratio to the peer in the same run."""

import io
import sys
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
import typer

from benchmarks.harness import EARSCAPE, SAMPLES, Server, peak_mb, serving


def main(yamnet: Path, rounds: int = 7) -> None:
    """Take turns between the two servers, so that both meet the same machine."""
    music, rate = soundfile.read(SAMPLES / "music.wav")
    clip = io.BytesIO()
    soundfile.write(clip, np.resize(music, 10 * rate), rate, format="WAV")
    with (
        serving([sys.executable, "-m", "benchmarks.peer", str(yamnet)]) as peer,
        serving([*EARSCAPE, "serve"]) as ours,
    ):
        costs = [
            (_cpu_ms(peer, clip.getvalue(), 40), _cpu_ms(ours, clip.getvalue(), 300))
            for _ in range(rounds + 1)
        ][1:]  # the first round warms both up
        for name, server, column in (("YAMNet on LiteRT", peer, 0), ("Earscape", ours, 1)):
            print(
                f"{name}: {median(pair[column] for pair in costs):.2f} ms a request, "
                f"ready in {server.ready_s:.2f} s, {peak_mb(server.process.pid):.0f} MB"
            )
    ratios = sorted(theirs / mine for theirs, mine in costs)
    print(f"{median(ratios):.1f} times cheaper ({ratios[0]:.1f} to {ratios[-1]:.1f} by round)")


def _cpu_ms(server: Server, body: bytes, requests: int) -> float:
    before = server.cpu_s()
    for _ in range(requests):
        server.http.post("/v1/scene", content=body).raise_for_status()
    return (server.cpu_s() - before) / requests * 1000


if __name__ == "__main__":
    typer.run(main)
