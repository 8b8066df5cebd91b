"""Where a recorder cut its files changes nothing."""

import json
import signal

import numpy as np
import pytest
import soxr

from tests.support.cluster import dask_cluster
from tests.support.data import rows_in, write_files
from tests.support.deployments import cut_into, name_at, seconds_in
from tests.support.server import COMMAND, earscape, eventually, running
from tests.support.sounds import RATE, encoded, forest, sample, saved, saw, silence

TASKS = ("chainsaw", "timeline", "egocentric")


@pytest.fixture(scope="module")
def day():
    """Thirteen minutes, and so three chunks, with saws across the places where those meet."""
    parts = [forest(50), saw(12), forest(40), sample("car", 70), sample("music", 65), forest(43)]
    parts += [saw(45), silence(60), sample("wind", 125), forest(60), saw(60), sample("car", 150)]
    return np.concatenate(parts)


@pytest.fixture(scope="module")
def whole(day, tmp_path_factory):
    folder = cut_into(tmp_path_factory.mktemp("whole") / "site", day, [])
    return {task: (_rows(task, folder), _rows(task, folder, "--by", "hour")) for task in TASKS}


def _cut_at_random(folder, day, seed):
    rng = np.random.default_rng(seed)
    seconds = rng.choice(np.arange(1, len(day) // RATE - 1), rng.integers(15, 200), replace=False)
    return cut_into(folder / "site", day, seconds + rng.uniform(0, 0.8, len(seconds)))


def _rows(task, folder, *flags):
    done = earscape(task, folder, "--format", "csv", *flags)
    assert done.returncode == 0, done.stderr
    return rows_in(done.stdout)


def _spans(rows):
    rows = [row for row in rows if row.get("detected") != "False"]
    starts_s = [seconds_in(row["start_time"]) for row in rows]
    lengths_s = [float(row["end_s"]) - float(row["start_s"]) for row in rows]
    return [(row["label"], row.get("silent")) for row in rows], starts_s, lengths_s


def _assert_same(rows, expected):
    labels, starts_s, lengths_s = _spans(rows)
    true_labels, true_starts_s, true_lengths_s = _spans(expected)
    assert [label for label, _ in labels] == [label for label, _ in true_labels]
    assert starts_s == pytest.approx(true_starts_s, abs=1)  # the names lose the fraction
    assert lengths_s == pytest.approx(true_lengths_s, abs=0.01)


@pytest.mark.parametrize(("seed", "workers"), [(0, 1), (1, 2), (2, 2)])
@pytest.mark.parametrize("task", TASKS)
def test_any_cuts_give_the_same_spans_and_totals(day, whole, tmp_path, task, seed, workers):
    folder = _cut_at_random(tmp_path, day, seed)
    spans, hours = whole[task]
    assert len(spans) >= 3
    _assert_same(_rows(task, folder, "--workers", workers), spans)
    if seed == 1:
        totals = _rows(task, folder, "--by", "hour", "--workers", workers)
        assert [list(row) for row in totals] == [list(row) for row in hours]
        for row, expected in zip(totals, hours, strict=True):
            for name, cell in expected.items():
                if name.endswith("_s"):
                    window_s = 5 if name == "talk_s" else 1
                    assert float(row[name]) == pytest.approx(float(cell), abs=window_s), name
                elif name not in {"change_rate", "changes_per_hour"}:
                    assert row[name] == cell, name


def test_each_files_own_summary_adds_up(day, tmp_path):
    folder = _cut_at_random(tmp_path, day, 3)
    lines = earscape("timeline", folder, "--format", "json").stdout.splitlines()
    for result in map(json.loads, lines):
        summary = result["summary"]
        seconds = [*summary["seconds_by_label"].values(), summary["silent_s"], summary["unknown_s"]]
        assert sum(seconds) == pytest.approx(result["duration_s"], abs=0.01)
        assert all(0 <= window["start_s"] <= result["duration_s"] for window in result["windows"])
    assert len(lines) == len(list(folder.iterdir()))


def test_on_dask(day, whole, tmp_path):
    folder = _cut_at_random(tmp_path, day, 4)
    with dask_cluster(tmp_path) as (address, _, _):
        for task in TASKS:
            _assert_same(_rows(task, folder, "--cluster", address), whole[task][0])


@pytest.mark.parametrize("flags", [(), ("--by", "hour")])
def test_after_a_resume(day, tmp_path, flags):
    folder = cut_into(tmp_path / "site", np.tile(day, 6), range(7, 4600, 31))
    arguments = ("timeline", folder, "--format", "csv", "--workers", 1, *flags)
    journal = tmp_path / "out.unfinished"
    with running(*COMMAND, *arguments, "--output", tmp_path / "out") as process:
        eventually(lambda: journal.exists() and journal.read_text().count("\n") > 12, 120)
        process.send_signal(signal.SIGKILL)
    assert (tmp_path / "out.scores.unfinished").exists()
    assert "Resuming after" in earscape(*arguments, "--output", tmp_path / "out").stderr
    assert (tmp_path / "out").read_text() == earscape(*arguments).stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "site"]


def test_a_saw_across_two_files_is_one_event_with_one_clip(tmp_path):
    sound = soxr.resample(forest(120) + np.r_[silence(54), saw(12), silence(54)], RATE, 48000)
    folder = cut_into(tmp_path / "site", sound, [60], 48000)
    first, second = _rows("chainsaw", folder, "--clips", tmp_path / "clips")
    assert (first["detected"], second["detected"]) == ("True", "False")
    assert seconds_in(first["start_time"]) == pytest.approx(54, abs=3)
    assert seconds_in(first["end_time"]) == pytest.approx(66, abs=3)
    clip_s = (tmp_path / "clips" / first["clip"]).stat().st_size / 96000
    assert clip_s == pytest.approx(float(first["end_s"]) - float(first["start_s"]) + 4, abs=0.01)


def test_compressed_files_are_joined_too(tmp_path):
    pieces = np.split(forest(400) + np.r_[silence(200), saw(150), silence(50)], 10)
    files = {
        name_at(40 * n, ".mp3"): encoded(piece, "mp3", "libmp3lame", RATE)
        for n, piece in enumerate(pieces)
    }
    _, starts_s, lengths_s = _spans(_rows("chainsaw", write_files(tmp_path, files)))
    assert (starts_s, lengths_s) == ([pytest.approx(200, abs=3)], [pytest.approx(150, abs=6)])


def test_a_gap_another_rate_or_another_source_ends_an_event(tmp_path):
    sound = forest(20) + saw(20)
    files = {f"a/{name_at(0)}": sound, f"a/{name_at(60)}": sound, f"b/{name_at(100)}": sound}
    files[f"a/{name_at(80)}"] = saved(sound, 8000)
    rows = _rows("chainsaw", write_files(tmp_path, files))
    assert [row["detected"] for row in rows] == ["True"] * 4


def test_a_bad_file_in_a_chain_is_named_and_its_neighbours_are_kept(tmp_path):
    sounds = [forest(30), forest(30), forest(30) + np.r_[silence(10), saw(10), silence(10)]]
    sounds[1][-100] = np.nan
    files = {name_at(30 * n): saved(x, subtype="FLOAT") for n, x in enumerate(sounds)}
    done = earscape("chainsaw", write_files(tmp_path, files), "--format", "csv")
    first, last = rows_in(done.stdout)
    assert (done.returncode, first["detected"], last["detected"]) == (1, "False", "True")
    assert seconds_in(last["start_time"]) == pytest.approx(70, abs=3)
    assert f"{name_at(30)}: The audio has NaN" in done.stderr


def test_a_start_time_puts_the_files_one_after_another(tmp_path):
    pieces = np.split(forest(60) + np.r_[silence(34), saw(12), silence(14)], 3)
    folder = write_files(tmp_path, {f"take{n}.wav": piece for n, piece in enumerate(pieces)})
    rows = _rows("chainsaw", folder, "--start-time", "2026-03-14T05:50:00Z")
    assert [seconds_in(row["start_time"]) for row in rows] == [0, pytest.approx(34, abs=3), 40]
