"""Chains to outcomes: what is handed to each worker, and what the worker does with it."""

import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from earscape.batch.chains import Chain, Chunk, chunks_of
from earscape.batch.chunks import ScoredChunk, score_chunk
from earscape.batch.clips import add_clips
from earscape.batch.jobs import STANDARD_INPUT, Job
from earscape.batch.joining import ChainJoiner
from earscape.batch.outcomes import Outcome, fault_of, outcome_of
from earscape.batch.plan import Plan
from earscape.batch.score_cache import ScoreCache
from earscape.batch.silences import SilenceLog
from earscape.batch.workers import in_order
from earscape.errors import EarscapeError
from earscape.tasks.results import Result

# Handing work over costs as much as a short file, so short files travel together.
_BUNDLE_FILES = 32
_BUNDLE_BYTES = 8 << 20

Bundle = list[Chain]
"""Chains that are short enough for one worker to score and decide."""


def outcomes(
    plan: Plan,
    chains: Sequence[Chain],
    workers: int,
    cluster: str | None = None,
    scores_path: Path | None = None,
) -> Generator[Outcome]:
    """Yield each file's outcome, in the order of the chains.

    Workers score the chunks of a long chain, and this process decides them, which must be done in
    order and costs about a tenth as much.

    Args:
        plan: What to do.
        chains: The files.
        workers: How many processes may work.
        cluster: The address of a Dask scheduler to work on instead.
        scores_path: Keeps the chunks of the chain in progress, for a run that is resumed.
    """
    jobs = [job for chain in chains for job in chain]
    if any(job.is_pipe for job in jobs):
        workers = 1
    most_files = min(_BUNDLE_FILES, 1 + len(jobs) // (4 * workers)) if workers > 1 or cluster else 1
    units = list(_units(chains, most_files))
    cache = ScoreCache(scores_path)
    wanted = [unit for _, unit in units if not (isinstance(unit, Chunk) and cache.has(unit))]
    with closing(in_order(_work, plan, wanted, workers, cluster)) as answers:
        yield from _in_turn(plan, units, answers, cache)
        next(answers, None)  # which lets the workers end by themselves


def _in_turn(
    plan: Plan,
    units: Sequence[tuple[Chain, Bundle | Chunk]],
    answers: Iterator[list[Outcome] | ScoredChunk],
    cache: ScoreCache,
) -> Iterator[Outcome]:
    for chain, unit in units:
        known = cache.load(unit) if isinstance(unit, Chunk) and cache.has(unit) else None
        answer = known or next(answers)
        if isinstance(answer, list):
            yield from answer
        elif isinstance(unit, Chunk):
            if not unit.offset_s:
                joiner = ChainJoiner(plan, chain)
            if not known:
                cache.save(unit, answer)
            yield from joiner.push(unit, answer)


def _units(chains: Sequence[Chain], most_files: int) -> Iterator[tuple[Chain, Bundle | Chunk]]:
    """Yield each bundle, and each chunk with its chain."""
    bundle: Bundle = []
    for chain in chains:
        chunks = list(chunks_of(chain)) if len(chain) > 1 else []
        if len(chunks) <= 1:
            bundle.append(chain)
        jobs = [job for each in bundle for job in each]
        full = len(jobs) >= most_files or sum(job.size for job in jobs) >= _BUNDLE_BYTES
        if bundle and (full or len(chunks) > 1):
            yield [], bundle
            bundle = []
        if len(chunks) > 1:
            yield from ((chain, chunk) for chunk in chunks)
    if bundle:
        yield [], bundle


def _work(plan: Plan, unit: Bundle | Chunk) -> list[Outcome] | ScoredChunk:
    plan.model()  # a worker that lacks it must stop the run, not skip every file
    if isinstance(unit, Chunk):
        return score_chunk(plan, unit)
    found = []
    for chain in unit:
        if len(chain) == 1:
            found.append(_analyse(plan, chain[0]))
        else:
            whole = Chunk(chain, [], 0)
            found += ChainJoiner(plan, chain).push(whole, score_chunk(plan, whole))
    return found


def _analyse(plan: Plan, job: Job) -> Outcome:
    """Analyse a file that touches no other."""
    audio = sys.stdin.buffer if job.name == STANDARD_INPUT else job.path
    silences = SilenceLog()
    try:
        result: Result = plan.engine.run(plan.task, audio, plan.options_for(job), silences.push)
    except (EarscapeError, OSError) as error:
        return Outcome(job.name, fault_of(error))
    # Standard input and frames in Unix time tell their start only once they have been read.
    if result.start_time and result.start_time != job.start:
        result.set_clock(plan.clock_of(job.source).true_time(result.start_time), exact=True)
    result.recorder = job.recorder or result.recorder
    outcome = outcome_of(job, result, plan.columns, as_json=plan.as_json)
    outcome.channel = silences.channel
    outcome.result = result if plan.keeps_results else None
    if plan.task.finds_events:
        heard = [*outcome.heard, *silences.take(0, result.duration_s)]
        outcome.heard = sorted(heard, key=lambda stretch: stretch.start_s)
    if plan.clips:
        add_clips(outcome, [job], plan.options, plan.clips)
    return outcome
