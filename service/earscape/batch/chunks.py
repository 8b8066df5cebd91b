"""A chunk of a chain to scored windows, exactly those that one pass over the chain would give.

Windows lie on one grid from the chain's start. A worker cannot start in the middle of the model's
history, so it drops its first few windows, and the worker before it reads that far past its own
last file. Nobody has to decode a file in order to reach its end.
"""

import math
from bisect import bisect_left
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from earscape.audio.blocks import BLOCK_SAMPLES, Block
from earscape.audio.limits import Limits
from earscape.audio.mono import CLIPPED_SHARE, CLIPPING_LEVEL
from earscape.audio.source import read_blocks
from earscape.batch.chains import Chunk
from earscape.batch.jobs import Job
from earscape.batch.outcomes import fault_of
from earscape.batch.plan import Plan
from earscape.batch.windows import concatenated, sliced
from earscape.errors import EarscapeError
from earscape.models.pipeline import Pipeline
from earscape.models.scored import Scored
from earscape.observability.energy import CpuClock

# For the resampler, and for the choice of the strongest channel.
_SETTLING_S = 3


@dataclass
class FileFacts:
    """What decoding a file showed. One with a fault stands in the chain as silence."""

    duration_s: float = 0
    clipped: bool = False
    fault: str | None = None


@dataclass
class ScoredChunk:
    """A chunk's windows, timed from the chain's start by the files' headers."""

    windows: Scored
    files: list[FileFacts]
    cpu_s: float


def score_chunk(plan: Plan, chunk: Chunk) -> ScoredChunk:
    """Score a chunk. If a file turns out to be bad, score it again without that one.

    Raises:
        EarscapeError: The options do not fit the model.
    """
    faults: dict[Job, str] = {}
    with CpuClock() as clock:
        while True:
            scorer = _ChunkScorer(plan, chunk, faults)
            try:
                windows = scorer.score()
                break
            except (EarscapeError, OSError) as error:
                if scorer.job in faults:  # then not even silence will do
                    raise
                faults[scorer.job] = fault_of(error)
    return ScoredChunk(windows, scorer.files[: len(chunk.jobs)], clock.seconds)


class _ChunkScorer:
    def __init__(self, plan: Plan, chunk: Chunk, faults: dict[Job, str]) -> None:
        self._plan = plan
        self._chunk = chunk
        self._faults = faults
        self._manifest = plan.model().manifest
        self.job = chunk.jobs[0]  # the one that is being read
        self.files: list[FileFacts] = []

    def score(self) -> Scored:
        plan, chunk = self._plan, self._chunk
        options = plan.options_for(self.job)
        config = plan.task.pipeline(plan.model(), options, plan.engine.registry)
        start_s = self._on_grid(chunk.offset_s)
        pipeline = Pipeline(config, options, Limits(), offset_s=start_s)
        runs = []
        for block in _after(self._blocks(chunk.jobs), start_s - chunk.offset_s):
            runs += pipeline.push(block)
        until_s = math.inf
        if chunk.following:
            # The next chunk knows only the headers' lengths, which may be a little off.
            stated_s = chunk.offset_s + sum(job.duration_s for job in chunk.jobs)
            true_s = chunk.offset_s + sum(facts.duration_s for facts in self.files)
            until_s = self._first_kept(stated_s) + true_s - stated_s
            for block in self._blocks(chunk.following):
                runs += pipeline.push(block)
                if start_s + pipeline.reader.duration_s > until_s + self._manifest.window_s + 1:
                    break
        windows = concatenated([*runs, *pipeline.finish()])
        from_s = self._first_kept(chunk.offset_s) if chunk.offset_s else 0
        starts_s = windows.starts_s
        return sliced(windows, bisect_left(starts_s, from_s), bisect_left(starts_s, until_s))

    def _on_grid(self, time_s: float) -> float:
        return math.ceil(round(time_s / self._manifest.hop_s, 4)) * self._manifest.hop_s

    def _first_kept(self, offset_s: float) -> float:
        """Return a time half a hop before the first window that a later chunk answers for."""
        manifest = self._manifest
        history_s = manifest.history_frames * manifest.features.frame_hop_s
        return self._on_grid(offset_s + history_s + _SETTLING_S) - manifest.hop_s / 2

    def _blocks(self, jobs: Sequence[Job]) -> Iterator[Block]:
        limits = Limits(self._plan.settings.max_duration_s)
        for self.job in jobs:
            facts = FileFacts(fault=self._faults.get(self.job))
            self.files.append(facts)
            samples = 0
            clipped = 0
            path = self.job.path
            blocks = (
                _silence(self.job) if facts.fault else read_blocks(path, self._plan.options, limits)
            )
            with closing(blocks):
                for block in blocks:
                    samples += len(block.samples)
                    clipped += _clipped_samples(block)
                    facts.duration_s = samples / block.rate_hz
                    facts.clipped = clipped > CLIPPED_SHARE * samples
                    limits.check_duration(0 if facts.fault else facts.duration_s)
                    yield block


def _after(blocks: Iterator[Block], seconds: float) -> Iterator[Block]:
    """Leave out the first seconds."""
    skipped = 0
    for block in blocks:
        left = max(0, round(seconds * block.rate_hz) - skipped)
        skipped += len(block.samples)
        yield Block(block.samples[left:], block.rate_hz) if left else block


def _silence(job: Job) -> Generator[Block]:
    duration_s, rate_hz, channels = job.shape or (0, 1, 1)
    step = BLOCK_SAMPLES // channels
    for left in range(round(duration_s * rate_hz), 0, -step):
        yield Block(np.zeros((min(left, step), channels), np.float32), rate_hz)


def _clipped_samples(block: Block) -> int:
    samples = block.samples
    if max(samples.max(initial=0), -samples.min(initial=0)) < CLIPPING_LEVEL:
        return 0
    return int(np.count_nonzero(np.abs(samples) >= CLIPPING_LEVEL, axis=0).max())
