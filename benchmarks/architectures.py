"""The egocentric paper's table of four networks, each given the same time to train."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import typer
from numpy.random import Generator

from benchmarks.accuracy import egocentric
from earscape import Engine, Settings
from earscape_training.data.reading import read_corpus
from earscape_training.loop.run import Run
from earscape_training.loop.targets import Batch
from earscape_training.recipes.egocentric import mixing
from earscape_training.recipes.egocentric.learning import Problem, learn
from earscape_training.recipes.egocentric.networks import FEATURES


def main(corpus: Path, sets: Path, seconds: float = 1800) -> None:
    """Train each on both subsets, without a teacher, and score the matching test clips."""
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(corpus, Path(scratch, "models"), "network", Path(scratch))
        mixer = mixing.BadgeMixer(read_corpus(run))
        for arch in ("mlp", "resnet18", "tdnn-small", "tdnn-big"):
            problems = {
                subset: Problem(
                    arch, FEATURES, mixer.labels, mixer.places(subset, None), [subset], 0
                )
                for subset in ("foreground", "full")
            }
            steps = max(1, round(seconds / _step_s(problems["full"], replace(run, steps=4))))
            for subset, problem in problems.items():
                trained = learn(problem, replace(run, steps=steps), "egocentric")
                trained.add_to(run.models, run.name)
                figures = egocentric(Engine(Settings(models=run.models)), sets, run.name)
                score = (
                    figures["accuracy"] if subset == "full" else figures["by_condition"]["talking"]
                )
                size = trained.network.count_params()
                print(f"{arch}, {size} parameters, {steps} steps, {subset}: {score}", flush=True)


def _step_s(problem: Problem, trial: Run) -> float:
    """Time a few steps, leaving out the first, which builds the graph."""
    asked_at = []

    def timed(rng: Generator) -> Iterator[Batch]:
        for batch in problem.batches(rng):
            asked_at.append(time.process_time())
            yield batch

    learn(replace(problem, batches=timed, identity=["trial"]), trial, "egocentric")
    return (asked_at[-1] - asked_at[-3]) / 2


if __name__ == "__main__":
    typer.run(main)
