import errno
import os
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from earscape.monitor.store.models import set_model
from earscape.monitor.watch import arrivals
from earscape.monitor.watch.arrivals import Arrivals
from earscape.monitor.watch.folder import analyse_files
from earscape.monitor.watch.folder_sources import FolderSources
from earscape.monitor.watch.source import Health
from tests.monitor.support import START, record, rows, sound, spans
from tests.support.sounds import RATE, forest, saved, saw, silence

NOWHERE = "json://127.0.0.1:9/never-called"  # these watchers have no thread that sends


@pytest.fixture
def watch_once(open_watcher, tmp_path):
    """Start a watcher of `north`, let it take what is there, and stop it."""

    def watch(**settings):
        with open_watcher(**{"notify": [NOWHERE]} | settings) as context:
            folder = FolderSources(context, tmp_path / "north", "north")
            new = Arrivals(folder.folder, 0, folder.is_new)
            analyse_files(context, folder, new.scan() + new.scan())
            return context

    return watch


@pytest.mark.parametrize("seed", range(6))
def test_cuts_order_and_restarts_change_no_event_and_repeat_no_alert(watch_once, tmp_path, seed):
    random = np.random.default_rng(seed)
    saws = [(20, 27), (60, 110), (140, 147)]
    samples = sound(170, *saws)
    cuts = sorted({0, 23, 170, *random.integers(5, 165, 5).tolist()})
    pieces = list(pairwise(cuts))
    if seed % 2:  # two arrive the wrong way round
        at = cuts.index(23)
        pieces[at - 1], pieces[at] = pieces[at], pieces[at - 1]
    for start_s, end_s in pieces:
        record(tmp_path / "north", samples[start_s * RATE : end_s * RATE], start_s)
        if seed < 2 or random.random() < 0.5:
            watch_once(incident_gap_s=10)
    watch_once(incident_gap_s=10)
    store = tmp_path / "store"
    assert spans(store) == pytest.approx(np.array(saws), abs=1)
    assert len(rows(store, "alerts")) == 3
    assert rows(store, "events", "near_miss") == []
    assert [row["heard_s"] for row in rows(store, "effort")] == [pytest.approx(170)]


def test_events_within_the_gap_are_one_incident_for_each_source(watch_once, tmp_path):
    for folder in ("north", "north/ridge/2026-03-14"):
        record(tmp_path / folder, sound(60, (5, 15), (40, 50)))
    record(tmp_path / "north/ridge/2026-03-15", sound(20, (5, 15)), 86400)
    watch_once()
    assert len(spans(tmp_path / "store")) == 5
    titles = sorted(alert["title"] for alert in rows(tmp_path / "store", "alerts"))
    assert titles == ["Chainsaw at north", "Chainsaw at ridge", "Chainsaw at ridge"]


def test_a_folder_that_holds_only_folders_is_no_source(watch_once, tmp_path):
    record(tmp_path / "north/ridge", sound(3))
    assert list(watch_once().sources) == ["ridge"]
    assert [row["name"] for row in rows(tmp_path / "store", "sources")] == ["ridge"]


def test_without_a_target_no_alert_is_kept_for_later(watch_once, tmp_path):
    record(tmp_path / "north", sound(20, (5, 15)))
    watch_once(notify=[])
    assert len(spans(tmp_path / "store")) == 1
    assert rows(tmp_path / "store", "alerts") == []


def test_the_table_gives_the_name_position_zone_and_clock(watch_once, tmp_path):
    table = tmp_path / "sites.csv"
    table.write_text(
        "folder,name,lat,lon,timezone,clock_error_s\nnorth,Ridge,1.5,110.25,Asia/Kuching,60\n"
    )
    record(tmp_path / "north", sound(20, (4.8, 15)))
    watch_once(sources=table)
    (alert,) = rows(tmp_path / "store", "alerts")
    assert alert["body"].splitlines()[:3] == [
        "Source: Ridge",
        "Position: 1.50000, 110.25000",
        "Time: 2026-03-14T08:59:04+08:00",
    ]


def test_a_clip_holds_the_saw_from_its_own_channel(watch_once, tmp_path):
    stereo = np.c_[3 * sound(40), sound(40, (10, 20))]
    record(tmp_path / "north", soxr.resample(stereo, RATE, 48000), rate=48000)
    watch_once()
    (event,) = rows(tmp_path / "store", "events")
    clip, rate = soundfile.read(next((tmp_path / "store").rglob("*.flac")))
    own = clip[round(event["clip_start_s"] * rate) : round(event["clip_end_s"] * rate)]
    peak_hz = np.abs(np.fft.rfft(own)).argmax() * rate / len(own)
    assert (event["channel"], rate, event["clip_start_s"]) == (1, 16000, 2)
    assert len(own) / rate == pytest.approx(10, abs=1)
    assert peak_hz < 600
    (embedding,) = rows(tmp_path / "store", "embeddings")
    assert len(embedding["vector"]) == 2 * 64


def test_a_near_miss_is_stored_and_sends_no_alert(watch_once, tmp_path):
    record(tmp_path / "north", sound(40, (10, 20)))
    watch_once(options={"threshold": 1})
    assert spans(tmp_path / "store", "near_miss") == pytest.approx(np.array([[10, 20]]), abs=1)
    assert len(spans(tmp_path / "store")) == len(rows(tmp_path / "store", "alerts")) == 0


def test_the_bundled_model_finds_a_saw_across_two_files(watch_once, tmp_path):
    samples = forest(60)
    samples[24 * RATE : 36 * RATE] += saw(12)
    for start_s in (0, 30):
        record(tmp_path / "north", samples[start_s * RATE :][: 30 * RATE], start_s, suffix="flac")
        watch_once(options={"model": None})
    assert spans(tmp_path / "store") == pytest.approx(np.array([[24, 36]]), abs=3)
    assert len(rows(tmp_path / "store", "alerts")) == 1
    assert rows(tmp_path / "store", "embeddings")


def test_scenes_are_stored_and_alert_only_when_asked(watch_once, tmp_path):
    samples = sound(60, (20, 40))
    for start_s in (0, 30):
        record(tmp_path / "north", samples[start_s * RATE :][: 30 * RATE], start_s)
        watch_once(task="scene", alert_on=["hum"])
    store = tmp_path / "store"
    assert [row["label"] for row in rows(store, "events")] == ["whistle", "hum", "whistle"]
    assert spans(store) == pytest.approx(np.array([[0, 20], [20, 40], [40, 60]]), abs=3)
    assert [alert["title"] for alert in rows(store, "alerts")] == ["Hum at north"]


def test_bad_files_are_reported_and_hold_nothing_up(watch_once, tmp_path, caplog):
    record(tmp_path / "north", sound(20, (5, 15)), 60)
    (tmp_path / "north/20260314_090000.wav").write_text("These are notes.")
    (tmp_path / "north" / os.fsdecode(b"caf\xe9\x1b.wav")).write_text("So are these.")
    assert watch_once().sources["north"].faults == 2
    assert len(spans(tmp_path / "store")) == 1
    assert "20260314_090000.wav: This is not audio" in caplog.text
    assert "\x1b" not in caplog.text


def test_a_file_that_cannot_be_opened_is_reported(watch_once, tmp_path, monkeypatch, caplog):
    path = record(tmp_path / "north", sound(3))
    real_open = Path.open

    def denying(self, *arguments, **options):  # file modes do not bind root
        if self == path:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(self, *arguments, **options)

    monkeypatch.setattr(Path, "open", denying)
    monkeypatch.setattr(arrivals, "_UNFINISHED_WAIT_S", 0)
    watch_once()
    assert f"{path.name}: Permission denied" in caplog.text


def test_files_with_no_time_are_kept_apart_even_if_written_at_once(watch_once, tmp_path):
    (tmp_path / "north").mkdir()
    for name in ("a.wav", "b.wav"):
        (tmp_path / "north" / name).write_bytes(saved(sound(20, (5, 15))))
        os.utime(tmp_path / "north" / name, (0, START.timestamp() + 20))
    watch_once()
    assert spans(tmp_path / "store") == pytest.approx(np.array([[5, 15], [5, 15]]), abs=1)


def test_a_file_that_grows_or_is_copied_again_counts_once(watch_once, tmp_path):
    samples = sound(60, (10, 30), (45, 55))
    record(tmp_path / "north", samples[: 20 * RATE], suffix="flac")
    watch_once()
    path = record(tmp_path / "north", samples, suffix="flac")
    watch_once()
    shutil.copy(path, tmp_path / "copy")
    shutil.move(tmp_path / "copy", path)
    assert watch_once().sources["north"].heard_s == 0
    assert spans(tmp_path / "store") == pytest.approx(np.array([[10, 30], [45, 55]]), abs=1)
    assert [row["heard_s"] for row in rows(tmp_path / "store", "effort")] == [pytest.approx(60)]


def test_a_store_inside_the_folder_is_not_watched(watch_once, tmp_path):
    record(tmp_path / "north", sound(20, (5, 15)))
    for _ in range(2):
        watch_once(store="north/store")
    assert len(rows(tmp_path / "north/store", "files")) == 1


def test_a_file_is_taken_only_once_it_is_whole(tmp_path, monkeypatch):
    now = [0]
    monkeypatch.setattr(arrivals.time, "monotonic", lambda: now[0])
    content = saved(sound(2))
    path = tmp_path / "a.wav"
    new = Arrivals(tmp_path, 5, lambda _: True)

    def scan_after(seconds):
        now[0] += seconds
        return new.scan()

    path.write_bytes(content[:20000])
    assert scan_after(0) == scan_after(60) == []  # its header claims more
    path.write_bytes(content)
    assert scan_after(60) == scan_after(4) == []
    assert scan_after(1) == [path]
    assert scan_after(1000) == []
    path.write_bytes(content[:20000])  # as a recorder that lost power leaves it
    assert scan_after(0) + scan_after(200) == [path]


def test_files_of_digital_silence_are_a_dead_microphone(watch_once, tmp_path):
    record(tmp_path / "north", sound(10))
    for at_s in (10, 70, 130):
        record(tmp_path / "north", silence(60), at_s)
    assert watch_once().sources["north"].diagnose(None) == Health.SILENT


def test_the_chosen_model_outlasts_a_restart_but_not_another_flag(open_watcher, models):
    shutil.copytree(models / "chainsaw-pitch", models / "mine")
    with open_watcher() as context, context.store.writing() as connection:
        set_model(connection, "chainsaw", chosen="mine:1")
    with open_watcher() as context:
        assert context.model.scoring.model.reference == "mine:1"
        with context.store.writing() as connection:
            set_model(connection, "chainsaw", chosen="lost:1")
        context.model.refresh()
        assert context.model.scoring.model.reference == "mine:1"
    with open_watcher(options={"model": None}) as context:
        assert context.model.scoring.model.name == "chainsaw"
