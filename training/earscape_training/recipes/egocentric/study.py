"""A study's labelled segments, from a table of `participant,file,start,end,label`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from earscape import EgocentricOptions, Engine
from earscape.audio.arrays import Floats
from earscape.audio.limits import Limits
from earscape.errors import InvalidTableError
from earscape.features.files import features_of
from earscape.features.kinds import NamedFeatures
from earscape.features.reader import FrameReader, mean_frame
from earscape.features.spectrum import interchangeable
from earscape.features.windows import Windower, Windows
from earscape.io.console import tracked
from earscape.io.feature_files import TIME_COLUMN
from earscape.io.studies import LABELLED, StudyRow, is_study_table, read_study_table
from earscape.models.foreground import wearer_speaking
from earscape.tasks.results import Stretch
from earscape_training.data.clip import read_each
from earscape_training.data.spool import Spool, Spooled
from earscape_training.recipes.egocentric.networks import FEATURES, SEGMENT_FRAMES


@dataclass
class Segment:
    """A labelled segment."""

    values: Spooled = field(repr=False)
    stay: StudyRow
    start_s: float
    end_s: float
    label: str
    speaking: bool | None

    def stretch(self) -> Stretch:
        """Return it as changes of place are counted from it."""
        return Stretch(self.start_s, self.end_s, self.label, 1)


@dataclass(frozen=True)
class Study:
    """Every labelled segment. The frames are on disk, since a study's can outgrow memory."""

    features: NamedFeatures
    segments: list[Segment]
    means: dict[str, Floats]  # by participant, over all of their files

    def frames(self, segment: Segment) -> Floats:
        """Return (SEGMENT_FRAMES, width)."""
        return segment.values[:].reshape(SEGMENT_FRAMES, -1)


def read_stays(path: Path) -> list[StudyRow] | None:
    """Return a study table's rows, or None for a table that has no participants."""
    if not is_study_table(path):
        return None
    stays = read_study_table(path, LABELLED)
    if len({stay.label for stay in stays}) < 2:
        raise InvalidTableError("The table needs at least two different labels.")
    return stays


def read_study(stays: Sequence[StudyRow], scratch: Path) -> Study:
    """Cut each stay into segments, as the service would."""
    features = features_of(list(dict.fromkeys(stay.file for stay in stays)))
    if interchangeable(features, FEATURES):
        features = FEATURES  # our own descriptors, which audio gives without its constant offset
    detector = Engine().registry.foreground_detector(features, SEGMENT_FRAMES)
    files: dict[tuple[str, Path], list[StudyRow]] = defaultdict(list)
    for stay in stays:
        files[stay.participant, stay.file].append(stay)
    study = Study(features, [], {})
    spool = Spool(scratch)
    options = EgocentricOptions()
    means: dict[str, list[tuple[Floats, int]]] = defaultdict(list)  # of each block, and its frames

    def keep(stay: StudyRow, runs: list[Windows]) -> None:
        for windows in runs:
            speaking = wearer_speaking(windows, detector)
            for index, values in enumerate(np.split(windows.values, len(windows))):
                times_s = (windows.starts_s[index], windows.ends_s[index])
                speaks = None if speaking is None else bool(speaking[index])
                segment = Segment(spool.add([values]), stay, *times_s, stay.label, speaks)
                study.segments.append(segment)

    def read(item: tuple[str, Path]) -> None:
        participant, path = item
        its_stays = files[item]
        cutters = [
            Windower(SEGMENT_FRAMES, SEGMENT_FRAMES, features.frame_hop_s, 1, options.max_gap_s)
            for _ in its_stays
        ]
        bounds_s = np.array([(stay.start_s, stay.end_s) for stay in its_stays])
        for frames in FrameReader(features, options, Limits()).frames(path):
            first, last = np.searchsorted(frames.times_s, bounds_s).T
            for row in np.flatnonzero(first < last):
                keep(its_stays[row], cutters[row].push(frames[first[row] : last[row]]))
            if len(frames):
                means[participant].append((mean_frame([frames]), len(frames)))
        for stay, cutter in zip(its_stays, cutters, strict=True):
            keep(stay, cutter.finish())

    read_each(tracked("Reading", list(files)), read, lambda item: str(item[1]))
    if absent := {stay.label for stay in stays} - {segment.label for segment in study.segments}:
        raise InvalidTableError(
            f"No frames lie between the start and end of any row labelled {min(absent)}; "
            f"give them in seconds, as {TIME_COLUMN} counts them."
        )
    for participant, parts in means.items():
        values, counts = zip(*parts, strict=True)
        study.means[participant] = np.average(values, 0, counts).astype(np.float32)
    return study
