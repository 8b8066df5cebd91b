"""A study's labelled segments, from a table of `participant,file,start,end,label`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from earscape import EgocentricOptions, Engine
from earscape.audio.arrays import Floats
from earscape.audio.limits import Limits
from earscape.errors import InvalidTableError, naming
from earscape.features.descriptors import DescriptorSettings
from earscape.features.files import MASK_COLUMN, TIME_COLUMN, holds_features, is_npy, npy_header
from earscape.features.frames import TimedFrames, mirrored
from earscape.features.kinds import ExternalFeatures, NamedFeatures
from earscape.features.segments import Segmenter
from earscape.features.wearable import WearableReader, mean_frame
from earscape.io.console import tracked
from earscape.io.tables import MissingColumnsError, read_table
from earscape.tasks.egocentric import wearer_speaks
from earscape_training.data.clip import read_each
from earscape_training.data.spool import Spool, Spooled
from earscape_training.recipes.egocentric.networks import SEGMENT_FRAMES

_NOT_INPUTS = {"", "frameindex", "isturn", TIME_COLUMN.lower(), MASK_COLUMN}


@dataclass(frozen=True)
class Stay:
    """One row of the table: where a participant was, between two times of a file."""

    participant: str
    group: str
    file: Path
    start_s: float
    end_s: float
    label: str


@dataclass
class Segment:
    """A labelled segment."""

    values: Spooled = field(repr=False)
    stay: Stay
    start_s: float
    end_s: float
    label: str
    speaking: bool | None
    silent: bool = False


@dataclass(frozen=True)
class Study:
    """Every labelled segment. The frames are on disk, since a study's can outgrow memory."""

    features: NamedFeatures
    segments: list[Segment]
    means: dict[str, Floats]  # by participant, over all of their files

    def frames(self, segment: Segment) -> Floats:
        """Return (SEGMENT_FRAMES, width)."""
        return segment.values[:].reshape(SEGMENT_FRAMES, -1)


def read_stays(path: Path) -> list[Stay] | None:
    """Return a study table's rows, or None for a table that has no participants."""
    with path.open("rb") as file:
        try:
            table = read_table(file, ["participant", "file", "start", "end", "label"])
        except MissingColumnsError as error:
            if "participant" in error.names:
                return None
            raise
        stays = []
        for line, row in table.records():
            start_s, end_s = (table.number(line, name, row[name]) for name in ("start", "end"))
            if not (row["participant"] and row["file"] and row["label"] and start_s < end_s):
                raise InvalidTableError(
                    f"Line {line} needs a participant, a file, a label, and a start before its end."
                )
            who = (row["participant"], row.get("group", ""))
            stays.append(Stay(*who, path.parent / row["file"], start_s, end_s, row["label"]))
    if len({stay.label for stay in stays}) < 2:
        raise InvalidTableError("The table needs at least two different labels.")
    if missing := sorted({str(stay.file) for stay in stays if not stay.file.is_file()}):
        raise InvalidTableError(f"These files do not exist: {', '.join(missing)}")
    return stays


def read_study(stays: Sequence[Stay], scratch: Path) -> Study:
    """Cut each stay into segments, as the service would."""
    with naming(stays[0].file):
        features = _features_of(stays[0].file)
    detector = Engine().registry.foreground_detector(features, SEGMENT_FRAMES)
    files: dict[tuple[str, Path], list[Stay]] = defaultdict(list)
    for stay in stays:
        files[stay.participant, stay.file].append(stay)
    study, spool, options = Study(features, [], {}), Spool(scratch), EgocentricOptions()
    means: dict[str, list[tuple[Floats, int]]] = defaultdict(list)  # of each block, and its frames

    def keep(stay: Stay, cut: Iterator[TimedFrames]) -> None:
        for part in cut:
            values = spool.add([mirrored(part.values, SEGMENT_FRAMES)])
            times_s = (float(part.times_s[0]), float(part.times_s[-1]) + features.frame_hop_s)
            speaking = wearer_speaks(part, detector)
            study.segments.append(Segment(values, stay, *times_s, stay.label, speaking))

    def read(item: tuple[str, Path]) -> None:
        (participant, path), its_stays = item, files[item]
        cutters = [
            Segmenter(SEGMENT_FRAMES, features.frame_hop_s, options.max_gap_s) for _ in its_stays
        ]
        bounds_s = np.array([(stay.start_s, stay.end_s) for stay in its_stays])
        for frames in WearableReader(features, options, Limits()).read(path):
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


def _features_of(path: Path) -> NamedFeatures:
    """Tell a study's features from its first file."""
    ours = DescriptorSettings()
    with path.open("rb") as file:
        if not holds_features(file):
            return ours
        if is_npy(file):
            shape, _, dtype = npy_header(file)
            width = shape[-1] if shape else 0
            numbered = (
                ours.columns if width == ours.width else [f"column_{n}" for n in range(width)]
            )
            names = list(dtype.names or numbered)
        else:
            names = read_table(file, [TIME_COLUMN]).spelled
    columns = tuple(name for name in names if name.lower() not in _NOT_INPUTS)
    return ours if columns == ours.columns else ExternalFeatures(columns=columns)
