from pathlib import Path
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earscape.errors import InvalidTableError
from earscape.io.names import FileFinder, FileIndex, normalise_name
from earscape.io.safe_text import as_cell
from tests.support.data import write_files

ON_A_MAC = normalize("NFD", "Forêt/9\u202fAM.WAV")


@given(st.text())
def test_every_form_of_a_name_is_normalised_alike(text):
    assert normalise_name(normalize("NFD", text)) == normalise_name(normalise_name(text))


@pytest.mark.parametrize(
    "cell", ["Forêt/9 AM.WAV", "forêt\\9 am.wav", "./FORÊT//9 AM.WAV", "D:\\study\\Forêt\\9 AM.WAV"]
)
def test_a_file_is_found_in_any_spelling(tmp_path, cell):
    write_files(tmp_path, {ON_A_MAC: b"", "Forêt/other.wav": b""})
    assert FileFinder(tmp_path).find(cell) == tmp_path / ON_A_MAC


def test_another_folders_file_is_never_taken(tmp_path):
    write_files(tmp_path, {"P02/1.wav": b"", "1.wav": b""})
    assert FileFinder(tmp_path).find("P07\\1.wav") == tmp_path / "P07/1.wav"


def test_letter_case_must_be_unambiguous(tmp_path):
    write_files(tmp_path, {"a/x.wav": b"", "a/X.wav": b""})
    assert FileFinder(tmp_path).find("a\\X.wav").name == "X.wav"
    with pytest.raises(InvalidTableError, match="could be"):
        FileFinder(tmp_path).find("a/x.WAV")


def test_a_path_in_our_own_output_is_found(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"-6 dB/a.wav": b"", "results/all.csv": b""}))
    assert FileFinder(tmp_path / "results").find(as_cell("-6 dB/a.wav")) == Path("-6 dB/a.wav")


def test_a_folder_is_listed_once(tmp_path, monkeypatch):
    write_files(tmp_path, {f"{n}.WAV": b"" for n in range(50)})
    listed = []
    iterdir = Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda path: listed.append(path) or iterdir(path))
    finder = FileFinder(tmp_path)
    assert all(finder.find(f"{n}.wav").exists() for n in range(50))
    assert listed == [tmp_path]


def test_an_index_matches_whole_names_at_the_end_of_a_path():
    files = [Path("/r", ON_A_MAC), Path("/r/P02/1.wav"), Path("/r/P102/1.wav")]
    index = FileIndex(files)
    assert index.matching("forêt\\9 AM.wav") == files[:1]
    assert index.matching("1.WAV") == files[1:]
    assert index.matching("02/1.wav") == []
