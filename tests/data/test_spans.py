"""Parts of recordings, from tables of our own, Raven's and Audacity's."""

import shutil

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earscape import EarscapeError
from earscape_training.data import spans
from earscape_training.data.listing import clips_of
from tests.support.data import rows_in, write_files
from tests.support.server import earscape
from tests.support.sounds import RATE, forest, sample, saw, silence

RAMP = np.linspace(0, 1, 600 * RATE, dtype=np.float32)


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("spans") / "long.wav"
    soundfile.write(path, RAMP, RATE, "FLOAT")
    return path


def clips(path, **more):
    return list(clips_of(path, {None}, "", **more))


def labelled_spans(path, **more):
    return [(clip.audio.name, clip.label, clip.span_s) for clip in clips(path, **more)]


@given(st.lists(st.tuples(st.integers(0, len(RAMP) - 1), st.integers(1, 40 * RATE)), max_size=4))
def test_spans_in_any_order_are_the_files_own_samples(long_file, parts):
    reader = spans.SpanReader()
    for start, length in parts:
        blocks = reader.blocks(long_file, start / RATE, (start + length) / RATE)
        samples = np.concatenate([block.samples[:, 0] for block in blocks])
        assert np.array_equal(samples, RAMP[start : start + length])


def test_a_file_is_decoded_once_for_all_its_rows(long_file, monkeypatch):
    opened = []
    read_blocks = spans.read_blocks
    monkeypatch.setattr(spans, "read_blocks", lambda *a: opened.append(a) or read_blocks(*a))
    rows = "".join(f"long.wav,{start},{start + 15},a\n" for start in range(580, -1, -10))
    table = long_file.with_name("labels.csv")
    table.write_text(f"file,start_s,end_s,label\n{rows}long.wav,700,701,a\n")
    *inside, beyond = clips(table)
    assert {len(clip.read()) for clip in inside} == {15 * RATE}
    with pytest.raises(EarscapeError, match="starts at 700 s, in 600 s"):
        beyond.read()
    assert len(opened) == 1


@pytest.mark.parametrize("form", ["csv", "raven", "audacity"])
def test_our_own_timeline_reads_back(tmp_path, monkeypatch, form):
    journey = np.concatenate([sample("car", 12), silence(8), sample("wind", 12)])
    monkeypatch.chdir(write_files(tmp_path, {"day/-1\u00a0é.wav": journey}))
    rows = rows_in(earscape("timeline", "day", "--format", "csv").stdout.lstrip("\ufeff"))
    heard = [row for row in rows if row["silent"] == "False"]
    assert earscape("timeline", "day", "--format", form, "--output", "out").returncode == 0
    read = clips(tmp_path / "out")
    assert [clip.label for clip in read] == ["in_vehicle", "wind_turbulence"]
    for clip, row in zip(read, heard, strict=True):
        length_s = float(row["end_s"]) - float(row["start_s"])
        assert len(clip.read()) / RATE == pytest.approx(length_s, abs=0.01)


def test_our_own_events_read_back_with_a_users_correction(tmp_path):
    event = np.concatenate([forest(20), saw(15), forest(20)])
    write_files(tmp_path, {"a.wav": event, "c.wav": forest(5)})
    shutil.copy(tmp_path / "a.wav", tmp_path / "b.wav")
    lines = earscape("chainsaw", ".", "--format", "csv", cwd=tmp_path).stdout.splitlines()
    lines[2] = lines[2].replace("True", "FALSE", 1)
    (tmp_path / "events.csv").write_text("\n".join(lines))
    a, b, c = labelled_spans(tmp_path)
    assert (a[1], b[1], c[1:]) == ("chainsaw", "environment", ("environment", None))
    assert a[2] == b[2] == pytest.approx((20, 35), abs=3)


def test_ravens_own_table_has_a_row_for_each_view(tmp_path):
    table = (
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tSpecies\r\n"
        "1\tWaveform 1\t1\t2,5\t4\tGibbon\r\n1\tSpectrogram 1\t1\t2,5\t4\tGibbon\r\n"
        "2\tWaveform 1\t1\t5\t6\t\r\n"
    )
    write_files(tmp_path, {"site/A.WAV": b"", "site/A.Table.1.selections.txt": table.encode()})
    assert labelled_spans(tmp_path) == [("A.WAV", "gibbon", (2.5, 4))]


def test_audacitys_own_track_has_points_and_frequencies(tmp_path):
    track = b"1,500000\t3,000000\tbus, empty\n\\\t100\t900\n4\t4\tpoint\n5\t6\tunknown\n"
    write_files(tmp_path, {"a.flac": b"", "a.txt": track, "notes.txt": b"Rain at 9.\n"})
    assert labelled_spans(tmp_path / "a.txt") == [("a.flac", "bus, empty", (1.5, 3))]
    assert labelled_spans(tmp_path, unknown=True)[1] == ("a.flac", "unknown", (5, 6))
    (tmp_path / "a.flac").rename(tmp_path / "b.flac")
    with pytest.raises(EarscapeError, match=r"a\.txt: No recording"):
        clips(tmp_path)
