import gzip

import pyarrow as pa
import pytest
from pyarrow import parquet

from earscape import EarscapeError
from earscape_training.data.clip import read_each
from earscape_training.data.listing import clips_of
from earscape_training.enums import Split
from tests.support.data import write_files
from tests.support.sounds import RATE, forest, saved, saw

CLEAN = "file,label\na.wav,chainsaw\nb.wav,environment\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.wav").write_bytes(saved(saw(1), 12000))
    (tmp_path / "b.wav").write_bytes(saved(forest(2), 44100))
    return tmp_path


def _summary(path, split=Split.TRAIN):
    def read(clip):
        return clip.label, round(len(clip.read()) / RATE, 2)

    return read_each(clips_of(path, {None, split}, "Reading"), read)


@pytest.mark.parametrize(
    "table",
    [
        CLEAN.encode(),
        gzip.compress(CLEAN.encode()),
        "\ufeffNight\r\n\r\nFile;Label\r\na.wav; Chainsaw\r\n;\r\nb.wav;environment".encode(),
        b"File,chainsaw,environment\na.wav,1,0\nb.wav,0,1\n",
    ],
)
def test_label_tables(folder, table):
    (folder / "labels.csv").write_bytes(table)
    assert _summary(folder) == [("chainsaw", 1), ("environment", 2)]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("name,label\na.wav,chainsaw\n", "lacks file"),
        ("file,label\na.wav,\n", "Line 2 needs one label"),
        ("file,label,start_ms,end_ms\na.wav,a,0,500\n", "looks like the start of a span"),
        ("file,chainsaw,environment\na.wav,1,1\n", "Line 2 needs one label"),
        ("file,label,split\na.wav,chainsaw,tset\n", "Line 2: split is 'tset'"),
        (
            "file,label\nx.wav,a\na.wav,a\nlabels.csv,a\n",
            "2 of the files.*\\nline 2, x.wav.*\\nline 4, labels.csv",
        ),
    ],
)
def test_faults_are_named(folder, table, words):
    (folder / "labels.csv").write_text(table)
    with pytest.raises(EarscapeError, match=words):
        _summary(folder)


def test_the_three_tables_of_ahead_ds(folder):
    for split, row in (
        ("training", "a.wav,1,0"),
        ("validation", "x.wav,1,0"),
        ("testing", "b.wav,0,1"),
    ):
        (folder / f"ahead_ds_{split}.csv").write_text(f"File,music,In traffic\n{row}\n")
    assert _summary(folder) == [("music", 1)]
    assert _summary(folder, Split.TEST) == [("in_traffic", 2)]


def test_a_folder_per_label_with_groups_and_splits(tmp_path):
    names = [
        "train/Bus/monday/1.wav",
        "train/Bus/monday/2.WAV",
        "train/café/3.wav",
        "test/bus/4.wav",
    ]
    clutter = ["train/Bus/._1.wav", "train/Bus/Thumbs.db", "stray.wav", "__MACOSX/Bus/1.wav"]
    write_files(tmp_path, dict.fromkeys(names, saved(saw(1))) | dict.fromkeys(clutter, b"x"))
    assert [(clip.label, clip.group) for clip in clips_of(tmp_path, {None, Split.TRAIN}, "")] == [
        ("bus", "Bus/monday"),
        ("bus", "Bus/monday"),
        ("café", "train/café/3.wav"),
    ]


def test_frugalai_parquet_where_0_is_chainsaw(tmp_path):
    clips = [saved(saw(3), 12000), saved(forest(1), 8000), b"", saved(forest(1)[:0], 12000), None]
    audio = [clip if clip is None else {"bytes": clip, "path": "clip.wav"} for clip in clips]
    (tmp_path / "data").mkdir()
    shard = pa.table({"audio": audio, "label": [0, 1, 0, 1, 1]})
    for name in ("train-00000-of-00001", "test-00000-of-00001"):
        parquet.write_table(shard, tmp_path / f"data/{name}.parquet")
    assert _summary(tmp_path) == [("chainsaw", 3), ("environment", 1)]


def test_frugalai_parquet_of_decoded_arrays(tmp_path):
    audio = [
        {"array": saw(3).tolist(), "sampling_rate": 12000},
        {"array": [], "sampling_rate": 12000},
    ]
    parquet.write_table(pa.table({"audio": audio, "label": [0, 1]}), tmp_path / "clips.parquet")
    assert _summary(tmp_path / "clips.parquet") == [("chainsaw", 4)]


def _clips(path, **more):
    return list(clips_of(path, {None, *Split}, "", **more))


def test_ahead_ds_as_its_authors_write_it(folder):
    for split in ("training", "testing", "all"):
        (folder / f"ahead_ds_{split}.csv").write_text("files,music,in_traffic\na.wav,0,1\n")
    assert _summary(folder) == [("in_traffic", 1)]


@pytest.mark.parametrize("notes", ["site,remark\nA,rain\n", "file,remark\n1.wav,rain\n", "é\0"])
def test_a_stray_table_and_a_bin_beside_label_folders(tmp_path, capsys, notes):
    files = dict.fromkeys(["music/1.wav", "bus/1.wav", "#recycle/music/2.wav"], b"")
    write_files(tmp_path, files | {"field_notes.csv": notes.encode("latin-1")})
    assert [clip.label for clip in _clips(tmp_path)] == ["bus", "music"]
    assert "1 .csv" in capsys.readouterr().err


def test_a_malformed_table_is_not_taken_for_notes(tmp_path):
    write_files(tmp_path, {"audio/1.wav": b"", "mine.csv": b"name,label\naudio/1.wav,music\n"})
    with pytest.raises(EarscapeError, match=r"mine\.csv: The table's header lacks file"):
        _clips(tmp_path)


def test_every_spelling_is_one_label_and_one_file(tmp_path):
    names = ["caf\u00e9 bar/1.wav", "cafe\u0301\u00a0bar/cafe\u0301.wav"]
    write_files(tmp_path, dict.fromkeys(names, b""))
    assert {clip.label for clip in _clips(tmp_path)} == {"café bar"}
    (tmp_path / "labels.csv").write_text("file,label\nCafé bar\\café.WAV,a\ncafé bar/café.wav,b\n")
    assert {(clip.audio, clip.group) for clip in _clips(tmp_path)} == {
        (tmp_path / names[1], "café bar/café.wav")
    }


def test_cuts_of_one_frugalai_recording_are_one_group(tmp_path):
    one = "aoos_2021_02a16dd4-c788-4bbb-bc3d-e2f8322fe4b2"
    other = "pooks_6ebcaf77-aa92-4f10-984e-ecc5a919bcbb"
    names = [f"{one}_0-3.wav", f"{one}_41-44.wav", f"{other}_0-3.wav"]
    audio = [{"bytes": saved(saw(1)), "path": name} for name in names]
    parquet.write_table(pa.table({"audio": audio, "label": [0, 1, 0]}), tmp_path / "a.parquet")
    assert [clip.group for clip in _clips(tmp_path / "a.parquet")] == [one, one, other]
    files = {f"{label}/{name}": b"" for label, name in zip("abc", names, strict=True)}
    assert [clip.group for clip in _clips(write_files(tmp_path / "x", files))] == [one, one, other]
