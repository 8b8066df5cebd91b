"""The processor time of one step of each of an export's files for phones."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import typer
from ai_edge_litert.interpreter import Interpreter

from earscape.models.model import open_session


def main(export: Path, steps: int = 300, rounds: int = 7) -> None:
    """Time the files that `earscape models export scene` wrote, in turns and on one thread."""
    runs = {name: _litert(export / name) for name in ("model.fp16.tflite", "stream.fp16.tflite")}
    runs["stream.onnx"] = _onnx(export / "stream.onnx")
    times_ms: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            started = time.process_time()
            for _ in range(steps):
                run()
            times_ms[name].append(1000 * (time.process_time() - started) / steps)
    whole_ms = np.median(times_ms["model.fp16.tflite"])
    for name, each_ms in times_ms.items():
        print(f"{name}: {np.median(each_ms):.3f} ms, ratio {np.median(each_ms) / whole_ms:.2f}")


def _input(name: str, shape: list[int]) -> np.ndarray:
    return np.random.default_rng(0).normal(0, 0.05 * (name == "waveform"), shape).astype("f4")


def _litert(path: Path) -> Callable[[], object]:
    runner = Interpreter(str(path), num_threads=1).get_signature_runner()
    details = runner.get_input_details()
    return partial(runner, **{name: _input(name, x["shape"]) for name, x in details.items()})


def _onnx(path: Path) -> Callable[[], object]:
    session = open_session(path.read_bytes())
    return partial(
        session.run, None, {x.name: _input(x.name, x.shape) for x in session.get_inputs()}
    )


if __name__ == "__main__":
    typer.run(main)
