import json
import os
import pty
import subprocess
from datetime import datetime
from pathlib import Path, PureWindowsPath

import matplotlib.image
import numpy as np
import pyarrow.parquet
import pytest
import soundfile

from earscape.audio.recorders import recording_info
from earscape.batch.jobs import places_of
from earscape.batch.zones import Clock, zone_named
from tests.support.data import rows_in, write_files
from tests.support.models import copy_bundled
from tests.support.server import COMMAND, assert_one_line_error, earscape
from tests.support.sounds import sample, saw, silence


def _run(card, *flags, task="chainsaw"):
    return earscape(task, "card", *flags, cwd=card.parent)


def test_a_card_of_recordings(card):
    done = _run(card, "--format", "csv", "--timezone", "Asia/Kuching")
    rows = rows_in(done.stdout)
    assert [(row["file"], row["detected"]) for row in rows] == [
        ("card/ridge/20260314_053000.WAV", "True"),
        ("card/ridge/20260314_063000.WAV", "False"),
        ("card/river/20260314_053000.WAV", "True"),
        ("card/river/20260315_235955.WAV", "False"),
    ]
    since = datetime.fromisoformat(rows[0]["start_time"]) - datetime.fromisoformat(
        "2026-03-14T05:30Z"
    )
    assert since.total_seconds() == float(rows[0]["start_s"])
    assert rows[0]["start_time"].endswith("+08:00")
    assert done.returncode == 1
    complaint, counts, events, energy = done.stderr.splitlines()[-4:]
    assert "card/ridge/20260314_073000.WAV: There is no audio" in complaint
    assert "4 of 5 files, 1.9 min" in counts
    assert (events, energy[:7]) == ("Events: 2. Files with any: 2.", "Energy:")
    assert _run(card, "--format", "csv", "--timezone", "+8", "--workers", 1).stdout == done.stdout


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20260314_053000.WAV", "2026-03-14T05:30:00+00:00"),
        ("24F319055FDF2F5B_20260314_053000T.WAV", "2026-03-14T05:30:00+00:00"),
        ("20261399_053000.WAV", None),
        ("120260314_053000.WAV", None),
        ("take 2.wav", None),
    ],
)
def test_times_in_names(name, expected):
    start = recording_info(None, name).start
    assert (start and Clock().true_time(start).isoformat()) == expected


def test_a_recorder_that_was_set_to_local_time():
    start = recording_info(None, "20260714_053000.wav").start
    true_time = Clock(zone_named("Europe/Paris")).true_time(start)
    assert true_time.isoformat() == "2026-07-14T05:30:00+02:00"


def test_files_with_and_without_a_time_share_their_columns(tmp_path):
    write_files(tmp_path, {"a.wav": sample("car"), "b_20260314_053000.wav": sample("car")})
    for task in ("scene", "timeline", "chainsaw", "egocentric"):
        rows = rows_in(earscape(task, tmp_path, "--format", "csv").stdout)
        assert rows[0]["start_time"] == ""
        assert all(None not in row and None not in row.values() for row in rows)
        assert rows[-1]["clipped"] == "False"


def test_ravens_table_counts_through_the_files_that_it_names(card):
    events = [r for r in rows_in(_run(card, "--format", "csv").stdout) if r["detected"] == "True"]
    first, second = rows_in(_run(card, "--format", "raven").stdout, "\t")
    assert list(first)[:7] == [
        "Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)",
        "High Freq (Hz)",
    ]  # fmt: skip
    assert (second["Selection"], second["View"], second["Channel"]) == ("2", "Spectrogram 1", "1")
    assert second["Begin Path"] == str(card / "river/20260314_053000.WAV")
    assert float(second["File Offset (s)"]) == float(events[1]["start_s"])
    assert float(second["Begin Time (s)"]) == pytest.approx(40 + float(events[1]["start_s"]))


def test_audacity_gets_a_label_file_for_each_recording(card, tmp_path):
    assert_one_line_error(_run(card, "--format", "audacity"), "--output a folder")
    _run(card, "--format", "audacity", "--output", tmp_path / "labels")
    text = (tmp_path / "labels/card/ridge/20260314_053000.WAV.txt").read_text()
    start_s, end_s, label = text.rstrip("\n").split("\t")
    assert (float(start_s), float(end_s), label) == (
        pytest.approx(15, abs=3),
        pytest.approx(27, abs=3),
        "chainsaw",
    )
    alone = earscape("chainsaw", card / "ridge/20260314_053000.WAV", "--format", "audacity")
    assert alone.stdout == text
    assert_one_line_error(
        _run(card, "--format", "audacity", "--output", tmp_path / "labels"), "exists"
    )


def test_clips_are_the_recordings_own_samples(card, tmp_path):
    rows = rows_in(_run(card, "--format", "csv", "--clips", tmp_path).stdout)
    events = [row for row in rows if row["clip"]]
    assert [Path(row["clip"]).parent.name for row in events] == ["ridge", "river"]
    for row in events:
        whole, rate = soundfile.read(card.parent / row["file"])
        start, end = (
            round((float(row["start_s"]) - 2) * rate),
            round((float(row["end_s"]) + 2) * rate),
        )
        np.testing.assert_allclose(
            soundfile.read(tmp_path / row["clip"])[0], whole[start:end], atol=4e-5
        )
    assert_one_line_error(_run(card, "--clips", tmp_path), "already exists")


@pytest.mark.parametrize(
    ("task", "path"),
    [("chainsaw", "."), ("timeline", "."), ("timeline", "ridge/20260314_053000.WAV")],
)
def test_plots(card, tmp_path, task, path):
    earscape(task, card / path, "--plot", tmp_path / "plot.png")
    pixels = matplotlib.image.imread(tmp_path / "plot.png")[..., :3]
    assert (np.ptp(pixels, axis=2) > 0.3).mean() > 0.005  # colour, and not only axes
    assert_one_line_error(earscape(task, card / path, "--plot", tmp_path / "plot.png"), "exists")


def test_odd_names_stay_text_everywhere(tmp_path):
    name = os.fsdecode(b"=cmd|$\\frac{$\t\xe9.wav")
    write_files(tmp_path, {f"@in/{name}": saw(4), "@in/b.wav": saw(4)})
    flags = ("--format", "raven", "--plot", "p.png", "--clips", "clips")
    done = earscape("chainsaw", "@in", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert rows_in(done.stdout, "\t")[0]["Begin File"].startswith("'=cmd")
    assert len(list(tmp_path.glob("clips/@in/*.wav"))) == 2
    lines = earscape("scene", "@in", "--format", "json", cwd=tmp_path).stdout.splitlines()
    assert json.loads(lines[0])["file"] == f"@in/{name}"


def test_a_terminal_shows_speed_and_time_left(archive):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "timeline", archive, "--workers", "1"], stdout=subprocess.DEVNULL, stderr=theirs
    ):
        shown = b""
        while b"Energy" not in shown:
            shown += os.read(ours, 4096)
    assert b"of 300 files" in shown.partition(b" left")[0]
    assert b"times real time, 0:0" in shown


@pytest.mark.parametrize(
    ("flags", "word"),
    [
        (["--timezone", "Mars/Olympus"], "time zone"),
        (["--plot", "a.bmp"], ".png"),
        (["--ranked", "--format", "raven"], "--ranked"),
    ],
)
def test_wrong_flags(card, flags, word):
    assert_one_line_error(_run(card, *flags), word)


def test_a_folder_without_recordings(tmp_path):
    assert_one_line_error(earscape("scene", tmp_path), "no recordings")


def test_what_is_no_recording_is_counted_and_a_bin_is_skipped(tmp_path):
    files = {"a.wav": sample("car"), "notes.pdf": b"%PDF", "#recycle/old.wav": sample("car")}
    done = earscape("scene", write_files(tmp_path, files), "--format", "csv")
    assert len(rows_in(done.stdout)) == 1
    assert "1 .pdf" in done.stderr


def test_two_drives_become_two_folders():
    places = places_of([PureWindowsPath("D:/card/ridge"), PureWindowsPath("E:/card")])
    assert list(places.values()) == ["D/card/ridge/", "E/card/"]


def test_the_longest_names_get_their_clips_and_labels(tmp_path):
    write_files(tmp_path, {f"in/{'é' * 124}{n}.wav": saw(4) for n in (10, 11)})
    flags = ("--clips", "clips", "--format", "audacity", "--output", "labels")
    done = earscape("chainsaw", "in", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [len(list(tmp_path.glob(f"{made}/in/*"))) for made in ("clips", "labels")] == [2, 2]


def test_a_full_disk_under_the_clips_is_one_line(card, tmp_path):
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 20; exec "$@"', "-", *COMMAND]
    path = card / "ridge/20260314_053000.WAV"
    done = earscape("chainsaw", path, "--clips", tmp_path, command=limited)
    assert_one_line_error(done, "20260314_053000.WAV-000", "disk full")
    assert not list(tmp_path.rglob("*.wav"))


@pytest.mark.parametrize("task", ["scene", "timeline", "chainsaw"])
def test_raven_names_the_channel_that_has_the_sound(tmp_path, task):
    write_files(tmp_path, {"right.wav": np.column_stack([silence(6), saw(6)])})
    done = earscape(task, tmp_path / "right.wav", "--format", "raven")
    assert {row["Channel"] for row in rows_in(done.stdout, "\t")} == {"2"}


def test_a_csv_with_accents_opens_in_excel_and_a_plain_one_has_no_mark(tmp_path):
    write_files(tmp_path, {"Forêt.wav": sample("car"), "wood.wav": sample("car")})
    for name, start in (("Forêt", b"\xef\xbb\xbffile,"), ("wood", b"file,")):
        earscape("scene", f"{name}.wav", "--format", "csv", "--output", name, cwd=tmp_path)
        assert (tmp_path / name).read_bytes().startswith(start)


def test_every_row_has_its_source_its_model_and_times_of_one_width(card, engine, tmp_path):
    rows = rows_in(_run(card, "--format", "csv").stdout)
    assert [row["source"] for row in rows] == ["ridge", "ridge", "river", "river"]
    assert {row["model"] for row in rows} == {engine.registry.get("chainsaw").reference}
    assert {len(row[name]) for row in rows for name in ("start_time", "end_time")} == {29}
    _run(card, "--format", "parquet", "--output", tmp_path / "rows.parquet")
    typed = pyarrow.parquet.read_table(tmp_path / "rows.parquet").to_pylist()
    assert [row["start_time"] for row in typed] == [
        datetime.fromisoformat(row["start_time"]) for row in rows
    ]
    assert [row["detected"] for row in typed] == [True, False, True, False]


def test_a_relabelled_detector_speaks_of_its_own_label(tmp_path):
    labels = [{"name": "gunshot"}, {"name": "background"}]
    copy_bundled(tmp_path / "models", "guns", 1, "chainsaw", labels=labels)
    write_files(tmp_path, {"a.wav": saw(6)})
    for form in ("csv", "json", "raven", "audacity"):
        flags = ("--models", "models", "--model", "guns", "--format", form)
        text = earscape("chainsaw", "a.wav", *flags, cwd=tmp_path).stdout
        assert "gunshot" in text
        assert "chainsaw" not in text
