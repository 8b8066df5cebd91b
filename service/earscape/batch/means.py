"""Each source's mean features, for a model that subtracts them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from earscape.batch.jobs import Job, find_jobs
from earscape.batch.plan import Plan
from earscape.batch.workers import in_order
from earscape.errors import EarscapeError, EmptyAudioError
from earscape.features.frames import Frames
from earscape.features.reader import mean_frame
from earscape.models.manifest import EgocentricManifest
from earscape.tasks.egocentric import EgocentricOptions


def source_means(
    plan: Plan, jobs: Sequence[Job], mean_from: Sequence[Path], workers: int
) -> dict[str, tuple[float, ...]]:
    """Return the means by the sources' names, or none if the run has no use for them.

    Args:
        plan: The run's.
        jobs: All its files. A source of one file gets no mean, since in one place that mean would
            be the answer.
        mean_from: Files and folders that give every source its mean, in place of its own files.
        workers: How many processes may work.
    """
    options = plan.options
    manifest = plan.model().manifest
    if not (isinstance(options, EgocentricOptions) and isinstance(manifest, EgocentricManifest)):
        return {}
    files: dict[str, list[Job]] = defaultdict(list)
    for job in jobs:
        files[job.source.name].append(job)
    if mean_from:
        paths = [Path(job.name) for job in find_jobs(mean_from, features=True)]
        return dict.fromkeys(files, plan.engine.participant_mean(paths, options))
    if options.participant_mean or not manifest.subtracts_participant_mean:
        return {}
    several = {name: theirs for name, theirs in files.items() if len(theirs) > 1}
    means = in_order(mean_of, plan, list(several.values()), workers)
    return {name: mean for name, mean in zip(several, means, strict=True) if mean}


def mean_of(plan: Plan, jobs: Sequence[Job]) -> tuple[float, ...] | None:
    """Return the mean over the files that can be read, or None if none can."""
    options = EgocentricOptions.model_validate(plan.options)

    def frames() -> Iterator[Frames]:
        for job in jobs:
            with suppress(EarscapeError, OSError):  # it is reported when its turn comes
                yield from plan.engine.features(job.path, options)[1]

    with suppress(EmptyAudioError):
        return tuple(mean_frame(frames()).tolist())
    return None
