"""Read a data set's recordings for training. Files of the test split are never opened."""

from collections.abc import Collection

from earscape.errors import InvalidTableError
from earscape_training.data.clip import Clip, read_each
from earscape_training.data.corpus import Recording
from earscape_training.data.licences import is_open
from earscape_training.data.listing import clips_of
from earscape_training.data.spool import Spool
from earscape_training.enums import Split
from earscape_training.loop.run import Run

_DETAILS = ("place", "note", "origin", "licence", "credit", "source")


def read_corpus(run: Run, splits: Collection[Split] = (Split.TRAIN,)) -> list[Recording]:
    """Decode a run's recordings into a temporary file in its `runs` folder.

    Args:
        run: Names the data set, and says whether to keep only openly licensed rows.
        splits: The splits to read. Rows that name no split are always read.

    Raises:
        InvalidTableError: A file cannot be read, or no recording is left.
    """
    spool = Spool(run.runs)

    def read(clip: Clip) -> Recording:
        details = {key: clip.details.get(key, "") for key in _DETAILS}
        samples = spool.add(clip.blocks())
        validation = clip.split == Split.VALIDATION
        return Recording(clip.name, clip.label, clip.group, samples, validation, **details)

    clips = clips_of(run.data, {None, *splits}, "Reading")
    if run.open_licences:
        clips = (clip for clip in clips if is_open(clip.details.get("licence", "")))
    if recordings := read_each(clips, read):
        return recordings
    if run.open_licences:
        raise InvalidTableError(
            f"No training row of {run.data} has an open licence in a `licence` column: "
            "CC0, public domain, CC-BY, CC-BY-SA, MIT, BSD or Apache."
        )
    raise InvalidTableError(f"{run.data} has no recordings to train on.")
