"""What a worker does with a file, in this process or in any other."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from pathlib import Path

from earscape.batch.clips import save_clips
from earscape.batch.jobs import STANDARD_INPUT, Job
from earscape.batch.rows import joined, rows_of
from earscape.engine import Engine
from earscape.errors import EarscapeError, ModelDamagedError
from earscape.observability.energy import Usage
from earscape.settings import Settings
from earscape.tasks import TASKS
from earscape.tasks.chainsaw import ChainsawResult
from earscape.tasks.options import Options
from earscape.tasks.results import Row, Stretch


@dataclass(frozen=True)
class Plan:
    """What to do with every file."""

    task: str
    options: Options  # whose model has a version
    model_sha256: str
    settings: Settings
    as_json: bool
    clocked: bool
    clips: Path | None


@dataclass
class Outcome:
    """What came of one file."""

    name: str
    fault: str | None = None
    duration_s: float = 0
    usage: Usage | None = None
    stretches: list[Stretch] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    json_line: str = ""


@cache
def engine_for(settings: Settings) -> Engine:
    """Return this process's engine."""
    return Engine(settings)


def analyse(plan: Plan, jobs: Sequence[Job]) -> list[Outcome]:
    """Analyse some files. A bad one has a fault for its outcome."""
    engine = engine_for(plan.settings)
    if not _has_the_model(engine, plan):
        engine.registry.refresh()  # a cluster's worker outlives many runs
        if not _has_the_model(engine, plan):
            raise ModelDamagedError(f"A worker lacks the {plan.options.model} of this command.")
    return [_analyse(engine, plan, job) for job in jobs]


def _has_the_model(engine: Engine, plan: Plan) -> bool:
    try:
        return engine.registry.find(plan.options.model or "").manifest.sha256 == plan.model_sha256
    except EarscapeError:
        return False


def _analyse(engine: Engine, plan: Plan, job: Job) -> Outcome:
    options = plan.options.model_copy(update={"start_time": job.start_time})
    try:
        result = engine.run(
            TASKS[plan.task], sys.stdin.buffer if job.name == STANDARD_INPUT else job.path, options
        )
    except (EarscapeError, OSError) as error:
        return Outcome(job.name, getattr(error, "strerror", None) or str(error))
    rows = rows_of(job.name, result, clocked=plan.clocked)
    if plan.clips and isinstance(result, ChainsawResult):
        clips = save_clips(job, options, result.events, plan.clips)
        for row, clip in zip_longest(rows, clips):
            row["clip"] = clip and str(clip)
    line = (
        f'{{"file":{json.dumps(job.name)},{result.model_dump_json()[1:]}\n' if plan.as_json else ""
    )
    stretches = joined(result.stretches())
    return Outcome(job.name, None, result.duration_s, result.usage, stretches, rows, line)
