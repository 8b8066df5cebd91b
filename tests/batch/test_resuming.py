import io
import shutil
import signal
from functools import partial

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earscape import Engine
from earscape.batch.journal import Journal
from earscape.batch.outcomes import Outcome
from tests.support.cluster import dask_cluster
from tests.support.server import (
    COMMAND,
    assert_one_line_error,
    earscape,
    eventually,
    running,
)


@pytest.fixture(scope="module")
def expected(archive):
    return {
        form: earscape("chainsaw", archive, "--format", form).stdout
        for form in ("csv", "raven", "table")
    }


def _until_some_are_done(tmp_path):
    journal = tmp_path / "out.unfinished"
    eventually(lambda: journal.exists() and journal.read_text().count("\n") > 10)


@pytest.mark.parametrize(
    ("form", "death"),
    [("csv", signal.SIGKILL), ("raven", signal.SIGINT), ("table", signal.SIGKILL)],
)
def test_a_killed_run_loses_and_repeats_nothing(archive, expected, tmp_path, form, death):
    arguments = [
        "chainsaw",
        archive,
        "--format",
        form,
        "--output",
        tmp_path / "out",
        "--workers",
        2,
    ]
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # background jobs ignore it
    with running(*COMMAND, *arguments, preexec_fn=heeding) as process:
        _until_some_are_done(tmp_path)
        workers = psutil.Process(process.pid).children()
        process.send_signal(death)
        assert process.wait() != 0
    assert len(workers) == 2
    eventually(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))
    assert_one_line_error(earscape(*arguments, "--threshold", 0.9), "another command")
    done = earscape(*arguments)
    assert "Resuming after" in done.stderr
    assert "Analysed 300 of 300" in done.stderr
    assert (tmp_path / "out").read_text() == expected[form]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert_one_line_error(earscape(*arguments), "already exists")


def test_two_runs_cannot_share_an_output(archive, tmp_path):
    arguments = ["chainsaw", archive, "--output", tmp_path / "out"]
    with running(*COMMAND, *arguments) as process:
        _until_some_are_done(tmp_path)
        process.send_signal(signal.SIGSTOP)
        second = earscape(*arguments)
        process.kill()
    assert_one_line_error(second, "Another run")


@given(st.floats(0, 1), st.floats(0, 1))
def test_both_files_may_be_cut_anywhere(tmp_path_factory, journal_share, output_share):
    output, usage = tmp_path_factory.mktemp("cut") / "out", Engine().meter.usage(1)
    journal, texts = Journal(output, "run"), [f"row {n}\n".encode() for n in range(9)]
    for number, text in enumerate(texts):
        journal.record(Outcome(str(number), usage=usage), text)
    path, whole = output.with_name("out.unfinished"), b"".join(texts)
    path.write_bytes(path.read_bytes()[: round(journal_share * path.stat().st_size)])
    written = io.BytesIO(whole[: round(output_share * len(whole))])
    names = [outcome.name for outcome in Journal(output, "run").replay(written)]
    assert names == [str(number) for number in range(len(names))]
    assert written.getvalue() == b"".join(texts[: len(names)])
    assert len(names) >= int(9 * min(journal_share, output_share)) - 1


def test_a_cluster_that_loses_a_worker_gives_the_same_results(archive, expected, tmp_path):
    with dask_cluster(tmp_path) as (address, workers, watcher):
        flags = ("--format", "csv", "--output", tmp_path / "out", "--cluster", address)
        with running(*COMMAND, "chainsaw", archive, *flags) as process:
            _until_some_are_done(tmp_path)
            workers[0].kill()
            assert (tmp_path / "out.unfinished").exists()
            assert process.wait(120) == 0
        assert len(watcher.nthreads()) == 1
    assert (tmp_path / "out").read_text() == expected["csv"]


def test_two_runs_cannot_share_a_folder_of_labels(archive, tmp_path):
    arguments = ["chainsaw", archive, "--format", "audacity", "--output", tmp_path / "out"]
    with running(*COMMAND, *arguments) as process:
        eventually((tmp_path / "out.unfinished").exists)
        eventually(lambda: (tmp_path / "out.unfinished").stat().st_size)
        process.send_signal(signal.SIGSTOP)
        shutil.rmtree(tmp_path / "out", ignore_errors=True)  # as before its first file is done
        second = earscape(*arguments, "--threshold", 0.9)
        process.kill()
    assert_one_line_error(second, "Another run")
