"""A chain's scored windows to each file's outcome, with one set of decisions across the cuts."""

from collections import deque
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from earscape.batch.chains import Chain, Chunk, covering
from earscape.batch.chunks import FileFacts, ScoredChunk
from earscape.batch.clips import MARGIN_S, add_clips
from earscape.batch.outcomes import Outcome, joined, moved, outcome_of
from earscape.batch.plan import Plan
from earscape.batch.silences import SilenceLog
from earscape.batch.windows import shifted
from earscape.models.scored import AudioInfo
from earscape.tasks.clock import clock_time
from earscape.tasks.results import Result, Stretch, envelope
from earscape.tasks.sources import Part, SourceAnalyser


class _File(NamedTuple):
    number: int  # in the chain
    part: Part
    facts: FileFacts
    cpu_s: float


class ChainJoiner:
    """Takes a chain's chunks in order, and gives each file's outcome once it is settled."""

    def __init__(self, plan: Plan, chain: Chain) -> None:
        self._plan = plan
        self._chain = chain
        self._model = plan.model()
        analyser = plan.task.analyser(self._model.manifest, plan.options)
        if not isinstance(analyser, SourceAnalyser):
            raise TypeError(f"The {plan.task.name} task does not join files.")
        self._analyser = analyser
        self._silences = SilenceLog()
        self._waiting: deque[_File] = deque()
        self._files = 0
        self._end_s = 0.0  # of the files so far, as they decoded
        self._overrun: list[Stretch] = []  # from the last file, timed from the next one's start

    def push(self, chunk: Chunk, scored: ScoredChunk) -> Iterator[Outcome]:
        """Take the next chunk, and yield the outcomes that it settles."""
        windows = shifted(scored.windows, self._end_s - chunk.offset_s)
        self._analyser.push(windows)
        self._silences.push(windows)
        cpu_share = scored.cpu_s / (sum(facts.duration_s for facts in scored.files) or 1)
        for facts in scored.files:
            part = Part(self._end_s, facts.duration_s, last=self._files + 1 == len(self._chain))
            self._waiting.append(_File(self._files, part, facts, cpu_share * facts.duration_s))
            self._files += 1
            self._end_s += facts.duration_s
        if not chunk.following:
            self._analyser.close(round(self._end_s, 3))
        while self._waiting and (
            not chunk.following or self._waiting[0].part.until_s <= self._analyser.settled_s
        ):
            yield self._outcome(self._waiting.popleft())

    def _outcome(self, file: _File) -> Outcome:
        plan = self._plan
        job = self._chain[file.number]
        duration_s = round(file.part.duration_s, 3)
        silences = self._silences.take(file.part.start_s, duration_s)
        result = self._result(file, silences)
        stretches = [*self._overrun, *result.stretches()]
        self._overrun = [
            moved(s._replace(start_s=duration_s), -duration_s)
            for s in stretches
            if s.end_s - duration_s > 0.002
        ]
        if file.facts.fault:
            return Outcome(job.name, file.facts.fault)
        outcome = outcome_of(job, result, plan.columns, as_json=plan.as_json)
        inside = [s._replace(end_s=min(s.end_s, duration_s)) for s in stretches]
        outcome.heard = sorted(
            [*joined(inside), *silences * plan.task.finds_events], key=lambda s: s.start_s
        )
        outcome.channel = self._silences.channel
        outcome.result = result if plan.keeps_results else None
        if plan.clips and outcome.started:
            files = covering(self._chain, file.number, outcome.started[-1].end_s + MARGIN_S)
            add_clips(outcome, files, plan.options, plan.clips)
        return outcome

    def _result(self, file: _File, silences: list[Stretch]) -> Result:
        job = self._chain[file.number]
        duration_s = round(file.part.duration_s, 3)
        # The windows across a cut are not silent if the neighbouring file is not.
        audible_s = duration_s - sum(s.end_s - s.start_s for s in silences)
        silent = audible_s <= min(2 * self._model.manifest.hop_s, duration_s / 2)
        audio = AudioInfo(duration_s, silent, file.facts.clipped, level_dbfs=0)
        common = envelope(audio, job.start, self._model, self._plan.engine.meter.usage(file.cpu_s))
        findings = self._analyser.take(file.part)
        result: Result = self._plan.task.result(**findings, **common, recorder=job.recorder)
        result.set_clock(job.start)
        for span in result.spans():
            if span.end_s > duration_s + self._model.manifest.window_s:
                span.end_time = self._clock_time(file.part.start_s + span.end_s) or span.end_time
        return result

    def _clock_time(self, time_s: float) -> datetime | None:
        """Tell a later time by its own file's clock, since each cut may have lost a second."""
        for file in self._waiting:
            if time_s <= file.part.until_s:
                return clock_time(self._chain[file.number].start, time_s - file.part.start_s)
        return None
