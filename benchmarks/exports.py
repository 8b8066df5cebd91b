"""Scene models side by side, each as it is served and as its fp16 and int8 exports."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import typer
from ai_edge_litert.interpreter import Interpreter

from benchmarks.harness import EARSCAPE
from earscape import Engine, Settings
from earscape_training.data.clip import RATE_HZ, Clip, read_audio
from earscape_training.data.listing import clips_of
from earscape_training.enums import Split
from earscape_training.evaluation.metrics import measure
from earscape_training.evaluation.scoring import Scorer
from earscape_training.yamnet.importing import import_model

_HOP = round(0.48 * RATE_HZ)


def main(data: Path, models: Path, names: list[str]) -> None:
    """Print a line for each form of each model, on a data set's test split."""
    clips = list(clips_of(data, {None, Split.TEST}, "Listing"))
    for name in names:
        scorer = Scorer(Engine(Settings(models=models)), name)
        _served(name, scorer, clips)
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out")
            forms = ("--format", "litert", "--format", "onnx-int8")
            export = ["models", "export", name, "--models", models, "--output", out, *forms]
            subprocess.run([*EARSCAPE, *export], check=True, capture_output=True)
            import_model(out / "model.int8.onnx", Path(scratch), "int8", None, None)
            _served(f"{name}, int8", Scorer(Engine(Settings(models=scratch)), "int8"), clips)
            _on_litert(f"{name}, fp16", out / "model.fp16.tflite", scorer, clips)


def _served(title: str, scorer: Scorer, clips: list[Clip]) -> None:
    started = time.process_time()
    scored = [scorer.score(clip) for clip in clips]
    each_ms = 1000 * (time.process_time() - started) / len(clips)
    figures = measure(scored, scorer.labels, per_window=False)
    megabytes = (scorer.model.folder / "model.onnx").stat().st_size / 1e6
    print(
        f"{title}: accuracy {figures.accuracy} {figures.accuracy_interval}, mAP {figures.map}, "
        f"the paper's {figures.paper_map}, {megabytes:.1f} MB, {each_ms:.1f} ms a clip",
        flush=True,
    )


def _on_litert(title: str, file: Path, scorer: Scorer, clips: list[Clip]) -> None:
    """Average the file's scores over a clip, as an app would."""
    interpreter = Interpreter(str(file), num_threads=1)
    interpreter.allocate_tensors()
    (source,) = interpreter.get_input_details()
    result = interpreter.get_output_details()[0]  # a second one is `unknown`
    (length,) = source["shape"]
    right = []
    for clip in clips:
        samples = read_audio(clip.audio)
        total = 0
        for start in range(0, max(1, len(samples) - length + 1), _HOP):
            interpreter.set_tensor(source["index"], np.resize(samples[start:], length))
            interpreter.invoke()
            total = total + interpreter.get_tensor(result["index"])
        right.append(np.argmax(total) == scorer.truth(clip))
    print(f"{title}: accuracy {np.mean(right):.4f}, {file.stat().st_size / 1e6:.1f} MB", flush=True)


if __name__ == "__main__":
    typer.run(main)
