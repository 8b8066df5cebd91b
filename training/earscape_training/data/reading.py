"""A data set on disk to recordings. Files that are held out for testing stay shut."""

from collections.abc import Collection

from earscape.errors import InvalidTableError
from earscape_training.data.clip import Clip, read_each
from earscape_training.data.corpus import Recording
from earscape_training.data.listing import clips_of
from earscape_training.data.spool import Spool
from earscape_training.enums import Split
from earscape_training.loop.run import Run

_DETAILS = ("place", "note", "origin", "licence")


def read_corpus(run: Run, splits: Collection[Split] = (Split.TRAIN,)) -> list[Recording]:
    """Decode a run's recordings into a spool among its files."""
    spool = Spool(run.runs)

    def read(clip: Clip) -> Recording:
        details = {key: clip.details.get(key, "") for key in _DETAILS}
        samples, validation = spool.add(clip.blocks()), clip.split == Split.VALIDATION
        return Recording(clip.name, clip.label, clip.group, samples, validation, **details)

    if recordings := read_each(clips_of(run.data, {None, *splits}, "Reading"), read):
        return recordings
    raise InvalidTableError(f"{run.data} has no recordings to train on.")
