import gzip
import os
from collections import Counter

import pytest

from earscape.io.folders import describe_left_out, recordings_in
from tests.support.data import write_files


def names(root, **more):
    return [path.relative_to(root).as_posix() for path in recordings_in(root, **more)]


def test_recordings_are_taken_bins_skipped_and_the_rest_counted(tmp_path):
    taken = ["a.WAV", "b.w4v", "c.ts", "d.3ga", "e.flac.gz", "recycler/f.wav"]
    bins = ["#recycle", "@eaDir", "$Recycle.Bin", ".Trashes", "@Recently-Snapshot", "FOUND.000"]
    others = ["CONFIG.TXT", "notes.txt", "log", "Thumbs.db", "._a.WAV"]
    write_files(tmp_path, dict.fromkeys([*taken, *others, *(f"{b}/x.wav" for b in bins)], b"x"))
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.wav")
    left_out = Counter()
    assert names(tmp_path, left_out=left_out) == taken
    assert describe_left_out(left_out) == (
        "Left out what is not a recording: 2 .txt, 1 with no suffix, 1 .wav."
    )


def test_feature_tables_are_told_from_notes(tmp_path):
    features = {
        "a.csv.gz": gzip.compress(b"name;frameTime;F0\n'unknown';0.00;1\n"),
        "b.txt": b"Badge 7\na\tb\tc\td\te\n1\t-2.5\t3e-4\t\t0\n",
        "cut_off.csv.gz": gzip.compress(b"frameTime,a\n" * 99)[:20],
        "day/c.npy": b"",
    }
    notes = {
        "notes.txt": "Worn on the left, café at 9.\n".encode("latin-1"),
        "stays.csv": b"participant,group,file,start,end,label\n1,2,a.csv.gz,0,60,kitchen\n",
    }
    write_files(tmp_path, features | notes)
    assert names(tmp_path, features=True) == list(features)
    assert names(tmp_path) == []


def test_a_locked_folder_is_passed_on_to_be_reported_and_the_rest_is_read(tmp_path, monkeypatch):
    for name in ("a/1.wav", "locked/2.wav", "z/3.wav"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    scandir = os.scandir

    def refusing(folder):  # since permissions do not bind root, who may be running the tests
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied", str(folder))
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert names(tmp_path) == ["a/1.wav", "locked", "z/3.wav"]
    with pytest.raises(PermissionError):
        names(tmp_path / "locked")
