"""Each chainsaw event as a file, so that someone can listen before going out."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import soundfile

from earscape.audio.limits import Limits
from earscape.audio.source import read_blocks
from earscape.batch.jobs import Job
from earscape.tasks.chainsaw import SawEvent
from earscape.tasks.options import Options

_MARGIN_S = 2  # less than half of the gap that separates two events


def save_clips(job: Job, options: Options, events: Sequence[SawEvent], root: Path) -> list[Path]:
    """Write the events at the recording's own rate, and return their paths within `root`."""
    if not events:
        return []
    (root / job.place).parent.mkdir(parents=True, exist_ok=True)
    paths = [job.place.with_name(f"{job.place.name}-{int(e.start_s):05d}s.wav") for e in events]
    with closing(read_blocks(job.path, options, Limits())) as blocks:
        samples, rate_hz, at = (first := next(blocks)).samples, first.rate_hz, 0
        for event, path in zip(events, paths, strict=True):
            start, end = (
                round(s * rate_hz) for s in (event.start_s - _MARGIN_S, event.end_s + _MARGIN_S)
            )
            draft = (root / path).with_name(f".{path.name}")
            with soundfile.SoundFile(
                os.fsencode(draft), "w", rate_hz, samples.shape[1], "PCM_16", format="WAV"
            ) as clip:
                while True:
                    clip.write(samples[max(0, start - at) : max(0, end - at)].clip(-1, 1))
                    if end <= at + len(samples) or (block := next(blocks, None)) is None:
                        break
                    samples, at = block.samples, at + len(samples)
            draft.replace(root / path)
    return paths
