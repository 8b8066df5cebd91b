from collections import defaultdict

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earscape_training.data.levels import REFERENCE_RMS, mix_speech, rms
from earscape_training.data.splits import Member, assign_splits
from earscape_training.enums import Split
from tests.support.data import rows_in, write_files
from tests.support.server import assert_one_line_error, earscape
from tests.support.sounds import RATE, noise, saved, silence

SPLITS = ("training", "validation", "testing")


def _tone(hz, seconds, level):
    return level * np.sqrt(2) * np.sin(2 * np.pi * hz * np.arange(seconds * RATE) / RATE)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Each talker is a tone of its own, in utterances that are shorter than a clip."""
    root, files = tmp_path_factory.mktemp("set"), {"in_traffic/notes.txt": b"a quiet day"}
    for n in range(10):
        files[f"Cocktail_Party/{n}.wav"] = noise(20, n, 0.02)
        files[f"in_traffic/{n}.wav"] = noise(45, n, 0.01)
        files[f"music/{n}.wav"] = noise(20, n, 0.2)
        files |= {f"speech/talker{n}/{k}.wav": _tone(300 + 100 * n, 6, 0.3) for k in range(5)}
    done = earscape("dataset", write_files(root / "source", files), "--output", root / "set")
    assert done.returncode == 0, done.stderr
    tables = {s: rows_in((root / f"set/ahead_ds_{s}.csv").read_text()) for s in SPLITS}
    provenance = {row["File"]: row for row in rows_in((root / "set/provenance.csv").read_text())}
    clips = [
        {"split": split, "label": max(list(row)[1:], key=row.get), **provenance[row["File"]]}
        for split, rows in tables.items()
        for row in rows
    ]
    return root / "set", clips


def test_it_has_the_papers_layout_and_shares(built):
    folder, clips = built
    assert (folder / "ahead_ds_testing.csv").read_text().splitlines()[0] == (
        "File,cocktail_party,in_traffic,music,speech_in_traffic,speech_in_music"
    )
    assert [sum(clip["split"] == split for clip in clips) for split in SPLITS] == [56, 8, 16]
    assert sum(clip["label"] == "speech_in_traffic" for clip in clips) == 20
    facts = {(i.frames, i.samplerate, i.subtype) for i in map(soundfile.info, folder.glob("*.wav"))}
    assert facts == {(10 * RATE, RATE, "PCM_16")}


def test_no_recording_or_talker_is_in_two_splits(built):
    splits = defaultdict(set)
    for clip in built[1]:
        for group in filter(None, (clip["group"], clip["speech_group"])):
            splits[group].add(clip["split"])
    assert len(splits) == 40
    assert all(len(theirs) == 1 for theirs in splits.values())


def test_no_speech_is_used_twice(built):
    talkers = [clip["speech_group"] for clip in built[1] if clip["speech_group"]]
    assert {talkers.count(talker) for talker in talkers} == {3}  # each has 30 s


def test_levels_and_ratios(built):
    folder, clips = built
    expected = {"cocktail_party": 1, "music": 1, "in_traffic": 0.5}  # it was half the party's
    for clip in clips:
        samples = soundfile.read(folder / clip["File"])[0]
        if not clip["snr_db"]:
            assert rms(samples) / REFERENCE_RMS == pytest.approx(expected[clip["label"]], rel=0.02)
            continue
        power = np.sort(abs(np.fft.rfft(samples)) ** 2)
        assert 10 * np.log10(power[-1] / power[:-1].sum()) == pytest.approx(
            int(clip["snr_db"]), abs=0.2
        )
    assert {clip["snr_db"] for clip in clips} == {"", "-10", "-5", "0", "5", "10"}


def test_it_never_replaces_a_set_or_leaves_half_of_one(built, tmp_path):
    assert_one_line_error(earscape("dataset", built[0], "--output", built[0]), "already exists")
    source = write_files(
        tmp_path / "source", {"a/1.wav": b"", "b/2.wav": b"text", "b/3.wav": noise(10)}
    )
    done = earscape("dataset", source, "--output", tmp_path / "set")
    assert [line.split(":")[0].strip() for line in done.stderr.splitlines()[1:]] == [
        "a/1.wav",
        "b/2.wav",
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


@given(st.floats(1e-4, 1), st.floats(1e-4, 1), st.integers(-10, 10))
def test_algorithm_1_raises_the_quieter(speech_level, scene_level, snr_db):
    speech, scene = noise(0.1, 1, speech_level), noise(0.1, 2, scene_level)
    weights = np.linalg.lstsq(np.c_[speech, scene], mix_speech(speech, scene, snr_db))[0]
    louder = max(rms(speech), rms(scene))
    assert weights * [rms(speech), rms(scene)] == pytest.approx(
        [louder * 10 ** (snr_db / 20), louder], rel=1e-3
    )


@given(st.lists(st.integers(1, 9), min_size=30, max_size=60))
def test_splits_come_near_their_shares_and_keep_the_sources_test_groups(sizes):
    clips = [Member(str(group), "a", None) for group, size in enumerate(sizes) for _ in range(size)]
    splits = assign_splits(clips, np.random.default_rng(0))
    for split, share in zip(Split, (0.7, 0.1, 0.2), strict=True):
        assert sum(splits[c.group] == split for c in clips) == pytest.approx(
            share * len(clips), abs=9
        )
    wishes = [c._replace(requested=Split.TEST if c.group == "3" else Split.TRAIN) for c in clips]
    splits = assign_splits(wishes, np.random.default_rng(0))
    assert [group for group, split in splits.items() if split == Split.TEST] == ["3"]


def test_calibration_brings_a_conversation_to_the_reference(server):
    conversation = saved(_tone(300, 5, 0.01), 44100)
    gain_db = float(earscape("calibrate", "-", stdin=conversation).stdout)
    assert gain_db == 18
    assert server.result("scene", conversation, gain_db=gain_db)["level_dbfs"] == -22
    assert_one_line_error(earscape("calibrate", "-", stdin=saved(silence(2))), "silent")
    assert_one_line_error(earscape("calibrate", "-", stdin=saved(noise(2, level=1))), "clipped")
