"""The task commands on archives, beside YAMNet on LiteRT in a plain loop. Linux only."""

import os
import statistics
import tempfile
import time
from pathlib import Path

import soundfile
import soxr
import typer

from benchmarks.harness import SAMPLES, run_measured, write_journey
from benchmarks.peer import Peer

_FILES, _HOURS, _RATE = 5000, 24, 48000


def main(yamnet: str) -> None:
    """Print a line for each case. The files are hard links, so no disk is being measured."""
    peer = Peer(yamnet)
    with tempfile.TemporaryDirectory() as scratch:
        short, long = (
            _card(Path(scratch, n), *of) for n, of in (("a", (_FILES, 3)), ("b", (_HOURS, 3600)))
        )
        for task in ("chainsaw", "timeline"):
            seconds, megabytes = run_measured(task, short, "--format", "csv")
            ratio = _FILES * _peer_s(peer, short, 3) / os.cpu_count() / seconds
            print(
                f"{task}, {_FILES} files of 3 s: {seconds:.1f} s, "
                f"{megabytes:.0f} MB a process, {ratio:.1f} times the peer"
            )
            (one_s, _), (two_s, megabytes) = (
                run_measured(task, long, "--format", "csv", "--workers", n) for n in (1, 2)
            )
            speed = _HOURS * 3600 / one_s
            print(
                f"{task}, {_HOURS} h: {speed:.0f} times real time on one core "
                f"({speed * _peer_s(peer, long, 60) / 60:.1f} times the peer), "
                f"{one_s / two_s:.2f} times faster on two, {megabytes:.0f} MB a process"
            )
    for arguments in (["--help"], ["scene", SAMPLES / "car.wav"]):
        seconds = statistics.median(run_measured(*arguments)[0] for _ in range(9))
        print(f"earscape {arguments[0]}: {seconds:.2f} s")


def _card(folder: Path, count: int, seconds: float) -> Path:
    folder.mkdir()
    write_journey(first := folder / "0.wav", _RATE, seconds)
    for number in range(1, count):
        (folder / f"{number}.wav").hardlink_to(first)
    return folder


def _peer_s(peer: Peer, folder: Path, seconds: int) -> float:
    """Return the time that the peer takes for the start of a file, on one core."""
    started, repeats = time.process_time(), 600 // seconds
    for _ in range(repeats):
        samples, rate = soundfile.read(folder / "0.wav", seconds * _RATE, dtype="float32")
        peer.scores(soxr.resample(samples, rate, 16000))
    return (time.process_time() - started) / repeats


if __name__ == "__main__":
    typer.run(main)
