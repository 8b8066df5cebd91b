import errno
import os
from pathlib import Path

import pytest

from earscape.errors import InvalidOptionError
from earscape.io.atomic import atomic_file, atomic_folder, atomic_path, remove_folder


def test_the_longest_names_can_be_written(tmp_path):
    name = "é" * 125 + "a.wav"
    with atomic_folder(tmp_path / name) as folder, atomic_path(folder / name) as draft:
        assert draft.suffix == ".wav"
        draft.write_text("sound")
    assert [path.name for path in tmp_path.rglob("*")] == [name, name]


def test_a_full_disk_names_the_file_and_keeps_the_old_one(tmp_path):
    path = tmp_path / "weights"
    path.write_text("old")

    def write():
        with atomic_file(path, overwrite=True) as file:
            file.write(b"half")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(OSError, match="No space") as caught:
        write()
    assert caught.value.filename == str(path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(InvalidOptionError, match="already exists"), atomic_file(tmp_path / "a"):
        (tmp_path / "a").write_text("theirs")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_an_empty_folder_is_filled_where_nothing_can_be_renamed_over_it(tmp_path, monkeypatch):
    def as_on_windows(source, target, rename=os.rename):
        if Path(target).is_dir():
            raise PermissionError(errno.EACCES, "Access is denied")
        rename(source, target)

    monkeypatch.setattr(os, "rename", as_on_windows)
    monkeypatch.setattr(os, "replace", as_on_windows)
    inode = tmp_path.stat().st_ino
    with atomic_folder(tmp_path) as draft:
        (draft / "clips").mkdir()
        (draft / "clips" / "a").write_text("sound")
    assert [path.name for path in tmp_path.rglob("*")] == ["clips", "a"]
    assert tmp_path.stat().st_ino == inode


def test_a_failed_folder_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), atomic_folder(tmp_path / "set") as draft:
        (draft / "a").write_text({"a": "b"}["c"])
    assert not any(tmp_path.iterdir())


def test_links_and_pipes_are_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    with atomic_file(tmp_path / "link") as file:
        file.write(b"a")
    assert (tmp_path / "real").read_text() == "a"
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with atomic_file(tmp_path / "pipe") as file:
        file.write(b"b")
    assert os.read(reader, 9) == b"b"
    os.close(reader)


def test_removing_a_linked_folder_removes_only_the_link(tmp_path):
    (tmp_path / "real" / "inside").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "real")
    remove_folder(tmp_path / "link")
    assert [path.name for path in tmp_path.rglob("*")] == ["real", "inside"]
    remove_folder(tmp_path / "real")
    assert not any(tmp_path.iterdir())
