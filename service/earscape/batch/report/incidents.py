"""The events that a report shows, each with a spectrogram and a clip to play."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import soundfile

from earscape.audio.arrays import Floats
from earscape.audio.limits import Limits
from earscape.audio.mono import MonoStream
from earscape.audio.options import AudioOptions
from earscape.batch.chains import Chain, covering
from earscape.batch.clips import MARGIN_S, Excerpts
from earscape.batch.outcomes import Outcome
from earscape.batch.periods import start_of
from earscape.batch.report.figures import data_url, picture
from earscape.features.spectrum import Framing, spectra
from earscape.io.plotting import new_figure
from earscape.tasks.chainsaw.results import review_order
from earscape.tasks.clock import clock_time
from earscape.tasks.results import Stretch

# About 90 kB each, so that the report can still be sent by mail.
MOST_WITH_SOUND = 100
_CLIP_S = 20
_SPECTRUM = Framing(
    kind="spectrum", sample_rate_hz=8000, frame_samples=512, hop_samples=256, fft_samples=512
)
_RANGE_DB = 55


@dataclass
class Incident:
    """An event. Only some have a spectrogram and a sound."""

    chain: Chain
    index: int
    event: Stretch
    start: datetime | None
    spectrogram: str | None = None
    sound: str | None = None

    @property
    def file(self) -> str:
        """The name of the file in which it starts."""
        return self.chain[self.index].name

    @property
    def source(self) -> str:
        """The name of its site."""
        return self.chain[self.index].source.name


def incidents(
    chains: Sequence[Chain], outcomes: Mapping[str, Outcome], options: AudioOptions
) -> dict[str, list[Incident]]:
    """Return each site's events in order of time. Sites take turns to give their surest sound."""
    by_site: dict[str, list[Incident]] = defaultdict(list)
    for chain in chains:
        for index, job in enumerate(chain):
            outcome = outcomes.get(job.name, Outcome(job.name))
            for event in outcome.started:
                start = clock_time(start_of(job, outcome), event.start_s)
                by_site[job.source.name].append(Incident(chain, index, event, start))
    turns = [
        (turn, incident)
        for theirs in by_site.values()
        for turn, incident in enumerate(sorted(theirs, key=_review_order))
    ]
    by_file: dict[str, list[Incident]] = defaultdict(list)
    for _, incident in sorted(turns, key=lambda pair: pair[0])[:MOST_WITH_SOUND]:
        by_file[incident.file].append(incident)
    for shown in by_file.values():
        _add_sounds(sorted(shown, key=lambda incident: incident.event.start_s), options)
    return dict(by_site)


def _review_order(incident: Incident) -> tuple[float, float]:
    return review_order(incident.event.confidence, incident.event.start_s, incident.event.end_s)


def _add_sounds(shown: Sequence[Incident], options: AudioOptions) -> None:
    """Cut out one file's incidents in one pass over it."""
    jobs = covering(shown[0].chain, shown[0].index, shown[-1].event.start_s + _CLIP_S)
    if jobs[0].is_pipe:
        return
    with closing(Excerpts([job.path for job in jobs], options)) as excerpts:
        for incident in shown:
            start_s = max(0, incident.event.start_s - MARGIN_S)
            end_s = min(incident.event.end_s + MARGIN_S, start_s + _CLIP_S)
            mono = MonoStream(_SPECTRUM.sample_rate_hz, Limits(), incident.event.channel)
            parts = [mono.push(block) for block in excerpts.between(start_s, end_s)]
            if mono.duration_s >= 0.1:
                samples = np.concatenate([*parts, mono.finish()])
                samples -= samples.mean()
                incident.spectrogram = _spectrogram(samples)
                incident.sound = _sound(samples)


def _sound(samples: Floats) -> str:
    """Return MP3, which every browser plays, turned up so that a far saw can be heard."""
    file = io.BytesIO()
    louder = samples * (0.7 / max(float(np.abs(samples).max()), 1e-3))
    soundfile.write(file, louder, _SPECTRUM.sample_rate_hz, format="MP3")
    return data_url("audio/mpeg", file.getvalue())


def _spectrogram(samples: Floats) -> str:
    levels_db = 20 * np.log10(np.concatenate(list(spectra(samples, _SPECTRUM))).T + 1e-9)
    top_db = np.quantile(levels_db, 0.999)
    rate_hz = _SPECTRUM.sample_rate_hz
    figure = new_figure(4.6, 1.9)
    axes = figure.subplots()
    axes.imshow(
        levels_db,
        origin="lower",
        aspect="auto",
        extent=(0, len(samples) / rate_hz, 0, rate_hz / 2000),
        cmap="Greys",  # prints well
        vmin=top_db - _RANGE_DB,
        vmax=top_db,
    )
    axes.set(xlabel="Seconds into the clip", ylabel="kHz")
    return picture(figure, "jpeg")
