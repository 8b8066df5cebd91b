"""The egocentric paper's table of four networks, each given the same short time to train."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import typer
from numpy.random import Generator

from benchmarks.accuracy import egocentric
from earscape import Engine, Settings
from earscape_training.egocentric import mixing
from earscape_training.egocentric.learning import Problem, learn, to_onnx
from earscape_training.egocentric.train import publish_segments
from earscape_training.fitting import Batch
from earscape_training.reading import read_corpus
from earscape_training.run import Run


def main(corpus: Path, sets: Path, seconds: float = 60) -> None:
    """Train each on both subsets, without a teacher, and score the matching test clips."""
    mixer = mixing.BadgeMixer(read_corpus(corpus))
    for arch in ("mlp", "resnet18", "tdnn-small", "tdnn-big"):
        with tempfile.TemporaryDirectory() as scratch:
            models = Path(scratch, "models")
            run = partial(Run, corpus, models, seed=0, runs=Path(scratch))
            problems = {
                subset: Problem(arch, mixing.FEATURES, mixing.PLACES, mixer.places(subset, None))
                for subset in ("foreground", "full")
            }
            steps = max(1, round(seconds / _step_s(problems["full"], run(name="trial", steps=4))))
            for subset, problem in problems.items():
                this = run(name=subset, steps=steps)
                model = learn(problem, this, folder := this.folder([]))
                publish_segments(this, problem, to_onnx(model, problem, folder), task="egocentric")
                figures = egocentric(Engine(Settings(models=models)), sets, subset)
                scores = {
                    "full": figures["accuracy"],
                    "foreground": figures["by_condition"]["talking"],
                }
                print(
                    arch, model.count_params(), f"{steps} steps", subset, scores[subset], flush=True
                )


def _step_s(problem: Problem, trial: Run) -> float:
    """Time a few steps, leaving out the first, which builds the graph."""
    asked_at = []

    def timed(rng: Generator) -> Iterator[Batch]:
        for batch in problem.batches(rng):
            asked_at.append(time.process_time())
            yield batch

    learn(Problem(problem.arch, problem.features, problem.labels, timed), trial, trial.folder([]))
    return (asked_at[-1] - asked_at[-3]) / 2


if __name__ == "__main__":
    typer.run(main)
