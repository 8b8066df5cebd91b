"""The time and memory of training on a little audio and on a lot. Linux only."""

import tempfile
from pathlib import Path

from benchmarks.harness import run_measured, write_journey


def main() -> None:
    """Train on three labels of 5 minutes each, and then of 10 hours each."""
    for files, flags in ((1, ()), (120, ("--steps", 150))):
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch)
            write_journey(root / "one.wav", 16000, 300)
            for label in "abc":
                (folder := root / "data" / label).mkdir(parents=True)
                for number in range(files):
                    (folder / f"{number}.wav").hardlink_to(root / "one.wav")
            places = ("--models", root / "models", "--runs", root / "runs")
            seconds, megabytes = run_measured("train", "scene", root / "data", *places, *flags)
            print(f"{files / 4:g} h: {seconds:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
