"""Whole deployments: very many short files, one long source, and very many prompts. Linux only."""

import os
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import typer

from benchmarks.harness import run_measured, write_journey

_START = datetime(2026, 3, 14, tzinfo=UTC)
_SOURCES = 20


def main(files: int = 100_000, prompts: int = 100_000, hours: int = 6) -> None:
    """Print a line for each case. The files are hard links, so no disk is being measured."""
    with tempfile.TemporaryDirectory() as scratch:
        short = _sources(Path(scratch, "short"), _SOURCES, files // _SOURCES, 1, 16000)
        whole = _sources(Path(scratch, "whole"), _SOURCES, 1, files // _SOURCES, 16000)
        for task in ("chainsaw", "timeline"):
            _, cpu_s, megabytes = _run(task, short, "--format", "csv")
            _, uncut_s, _ = _run(task, whole, "--format", "csv")
            print(
                f"{task}, {files} files of 1 s in {_SOURCES} sources: {cpu_s:.0f} s of CPU, "
                f"{cpu_s / uncut_s:.1f} times the same audio uncut, {megabytes:.0f} MB"
            )
        long = _sources(Path(scratch, "long"), 1, 60 * hours, 60, 48000)
        for task in ("chainsaw", "timeline"):
            one_s, two_s = (_run(task, long, "--workers", n, "--by", "hour")[0] for n in (1, 2))
            print(f"{task}, one source of {hours} h: {one_s / two_s:.2f} times faster on two cores")
        study = _sources(Path(scratch, "study"), _SOURCES, prompts // 10 // _SOURCES, 5, 16000)
        table = _prompts(Path(scratch, "prompts.csv"), prompts)
        _, cpu_s, megabytes = _run("timeline", study, "--at", table, "--format", "csv")
        _, plain_s, _ = _run("timeline", study, "--format", "csv")
        print(
            f"{prompts} prompts over {prompts // 10} files: {cpu_s / plain_s:.1f} times the CPU "
            f"of the files alone, {megabytes:.0f} MB"
        )


def _sources(root: Path, sources: int, files: int, seconds: int, rate: int) -> Path:
    """Write sources whose files touch in time."""
    for source in range(sources):
        (folder := root / f"s{source:02}").mkdir(parents=True)
        names = [
            f"{_START + timedelta(seconds=seconds * n):%Y%m%d_%H%M%S}.wav" for n in range(files)
        ]
        write_journey(folder / names[0], rate, seconds)
        for name in names[1:]:
            (folder / name).hardlink_to(folder / names[0])
    return root


def _prompts(path: Path, count: int) -> Path:
    times = (_START + timedelta(seconds=n / _SOURCES / 2) for n in range(count))
    rows = (f"s{n % _SOURCES:02},{when:%Y-%m-%d %H:%M:%S},{n % 7}" for n, when in enumerate(times))
    path.write_text("\n".join(["participant,time,effort", *rows]))
    return path


def _run(*arguments: object) -> tuple[float, float, float]:
    """Return a command's seconds, its processes' CPU seconds, and the largest one's megabytes."""
    before_s = sum(os.times()[2:4])
    seconds, megabytes = run_measured(*arguments)
    return seconds, sum(os.times()[2:4]) - before_s, megabytes


if __name__ == "__main__":
    typer.run(main)
