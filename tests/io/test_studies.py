import pytest

from earscape.errors import InvalidTableError
from earscape.io.studies import LABELLED, files_by_participant, is_study_table, read_study_table
from tests.support.data import write_files


def study(root, text):
    return write_files(root, {"a/1.wav": b"", "b/1.wav": b"", "t.csv": text.encode()}) / "t.csv"


def test_a_table_made_on_windows_reads_as_a_clean_one(tmp_path):
    text = (
        "\ufeffWard 3\r\nParticipant;Group;File;Start_s;End_s;Label\r\n"
        "a;day shift;a\\1.WAV;0;1,5;café\r\n;;;;;\r\nA;Day\u00a0shift;a/1.wav;2;3;cafe\u0301\r\n"
    )
    rows = read_study_table(study(tmp_path, text), LABELLED)
    assert [(row.line, row.end_s, row.label) for row in rows] == [(3, 1.5, "café"), (5, 3, "café")]
    assert files_by_participant(rows) == {("a", "day shift"): [tmp_path / "a/1.wav"]}
    assert is_study_table(tmp_path / "t.csv")
    assert not is_study_table(study(tmp_path, "file,label\n"))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("", "no rows"),
        (",a/1.wav,0,1,x", "Line 2 needs a value for participant"),
        ("a,a/1.wav,2,1,x", "Line 2 needs a start before its end"),
        ("a,a/1.wav,0,9:30,x", "Line 2: end is '9:30'"),
        ("a,c/1.wav,0,1,x", r"do not exist: .*c/1.wav \(line 2\)"),
    ],
)
def test_a_fault_names_its_line(tmp_path, row, cause):
    with pytest.raises(InvalidTableError, match=cause):
        read_study_table(study(tmp_path, f"participant,file,start,end,label\n{row}\n"), LABELLED)
