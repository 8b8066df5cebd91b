"""`earscape dataset`: recordings to a set of 10 s clips, built the way AHEAD-DS was."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile

from earscape.audio.arrays import Floats
from earscape.errors import InvalidTableError
from earscape.io.console import say, tracked
from earscape.io.names import normalise_name
from earscape.io.safe_text import as_cell
from earscape_training.data.clip import RATE_HZ, ROOM_RESPONSE, SPEECH, Clip, read_each
from earscape_training.data.label_tables import PROVENANCE_TABLE
from earscape_training.data.levels import REFERENCE_RMS, SNRS_DB, mix_speech, rms
from earscape_training.data.listing import clips_of
from earscape_training.data.scenes import OF_VOICES, in_order, label_for, with_speech
from earscape_training.data.splits import Member, assign_splits
from earscape_training.data.spool import Spool, Spooled
from earscape_training.enums import Split

Levels = Literal["shared", "each"]

_CLIP_SAMPLES = 10 * RATE_HZ
_TABLES = {Split.TRAIN: "training", Split.VALIDATION: "validation", Split.TEST: "testing"}
_SILENT_RMS = 4e-5


@dataclass(frozen=True)
class _Cut:
    """Ten seconds of one group's recordings of one label."""

    samples: Spooled
    label: str
    group: str
    split: Split | None
    rms: float
    gain: float = 1

    def read(self) -> Floats:
        return self.samples[:] * np.float32(self.gain)


@dataclass(frozen=True)
class _Item:
    """One clip of the new set."""

    label: str
    scene: _Cut
    speech: _Cut | None = None
    snr_db: int | None = None

    def read(self) -> Floats:
        if self.speech is None or self.snr_db is None:
            return self.scene.read()
        return mix_speech(self.speech.read(), self.scene.read(), self.snr_db)


def build_dataset(
    source: Path, folder: Path, levels: Levels, leave_out: Collection[str], seed: int
) -> dict[str, Counter[Split | None]]:
    """Write a set of clips, its three tables and its provenance.

    Args:
        source: A data set in any layout.
        folder: An empty folder.
        levels: `shared` keeps the scenes' relative levels; `each` levels every clip.
        leave_out: Labels to skip.
        seed: Decides the splits and the mixtures.

    Returns:
        The count of each label's clips in each split.

    Raises:
        InvalidTableError: The source cannot be read, or has fewer than two usable labels.
    """
    rng = np.random.default_rng(seed)
    skipped = {ROOM_RESPONSE, *(label_for(normalise_name(label)) for label in leave_out)}
    cuts = list(_cut(source, Spool(folder), skipped))
    if len({cut.label for cut in cuts}) < 2:
        raise InvalidTableError(f"{source} needs two labels that have 10 s of sound in one group.")
    splits = assign_splits((Member(cut.group, cut.label, cut.split) for cut in cuts), rng)
    cuts = _standardised([replace(cut, split=splits[cut.group]) for cut in cuts], levels)
    items = [
        item for split in _TABLES for item in _mixed([c for c in cuts if c.split == split], rng)
    ]
    _write(items, folder)
    labels = in_order({item.label for item in items})
    return {name: Counter(i.scene.split for i in items if i.label == name) for name in labels}


def _cut(source: Path, spool: Spool, skipped: Collection[str]) -> Iterator[_Cut]:
    """Cut each group's recordings, joined end to end since utterances are shorter than a clip."""
    recordings: dict[tuple[str, str, Split | None], list[Spooled]] = defaultdict(list)

    def read(clip: Clip) -> None:
        recordings[clip.label, clip.group, clip.split].append(spool.add(clip.blocks()))

    read_each(
        (c for c in clips_of(source, {None, *Split}, "Reading") if c.label not in skipped), read
    )
    too_short = 0
    for (label, group, split), parts in recordings.items():
        pieces = (piece[:] for part in parts for piece in part.pieces(_CLIP_SAMPLES))
        whole = parts[0] if len(parts) == 1 else spool.add(pieces)
        too_short += len(whole) < _CLIP_SAMPLES
        for start in range(0, len(whole) - _CLIP_SAMPLES + 1, _CLIP_SAMPLES):
            samples = Spooled(spool, whole.start + start, _CLIP_SAMPLES)
            if (level := rms(samples[:])) > _SILENT_RMS:
                yield _Cut(samples, label, group, split, level)
    if too_short:
        say(f"Left out {too_short} groups that are shorter than 10 s.")


def _standardised(cuts: Sequence[_Cut], levels: Levels) -> list[_Cut]:
    """Bring speech and music to the reference, and the rest by the gain of `cocktail_party`.

    That keeps a quiet room quieter than a street, which presumes one recorder for them all.
    """
    if levels == "each":
        return [replace(cut, gain=REFERENCE_RMS / cut.rms) for cut in cuts]

    def kind(cut: _Cut) -> str:
        return cut.label if cut.label in {SPEECH, "music", "interfering_speakers"} else ""

    gains = {}
    for name in {kind(cut) for cut in cuts}:
        theirs = [cut for cut in cuts if kind(cut) == name]
        theirs = [cut for cut in theirs if cut.split == Split.TRAIN] or theirs
        theirs = [cut for cut in theirs if cut.label == "cocktail_party"] or theirs
        gains[name] = REFERENCE_RMS / rms(np.array([cut.rms for cut in theirs]))
    return [replace(cut, gain=gains[kind(cut)]) for cut in cuts]


def _mixed(cuts: Sequence[_Cut], rng: np.random.Generator) -> Iterator[_Item]:
    """Mix speech into half of each environment's clips, or into as many as there is speech for."""
    by_label: dict[str, list[_Cut]] = defaultdict(list)
    for index in rng.permutation(len(cuts)):
        by_label[cuts[index].label].append(cuts[index])
    speech = by_label.pop(SPEECH, [])
    wanted = {
        label: 0 if label in OF_VOICES or label.startswith("speech_in_") else len(theirs) // 2
        for label, theirs in by_label.items()
    }
    while sum(wanted.values()) > len(speech):
        wanted[max(wanted, key=wanted.__getitem__)] -= 1
    for label in in_order(by_label):
        count = wanted[label]
        for cut, snr_db in zip(by_label[label][:count], cycle(SNRS_DB)):
            yield _Item(with_speech(label), cut, speech.pop(), snr_db)
        yield from (_Item(label, cut) for cut in by_label[label][count:])


def _write(items: Sequence[_Item], folder: Path) -> None:
    labels = in_order({item.label for item in items})
    tables: dict[Split | None, list[list[object]]] = {
        split: [["File", *labels]] for split in _TABLES
    }
    provenance: list[list[object]] = [["File", "group", "speech_group", "snr_db", "gain_db"]]
    for number, item in enumerate(tracked("Writing", items)):
        name = f"{number:06d}.wav"
        wav = io.BytesIO()  # soundfile would report a full disk only as a "System error"
        soundfile.write(wav, item.read().clip(-1, 1), RATE_HZ, "PCM_16", format="WAV")
        (folder / name).write_bytes(wav.getvalue())
        tables[item.scene.split].append([name, *(int(label == item.label) for label in labels)])
        gain_db = round(20 * float(np.log10(item.scene.gain)), 2)
        talker = item.speech.group if item.speech else None
        provenance.append([name, item.scene.group, talker, item.snr_db, gain_db])
    files = {f"ahead_ds_{word}.csv": tables[split] for split, word in _TABLES.items()}
    for name, rows in (files | {PROVENANCE_TABLE: provenance}).items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(map(as_cell, row) for row in rows)
