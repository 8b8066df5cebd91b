"""`--store` on the batch commands."""

import csv
import shutil

import numpy as np
import pytest
import soundfile

from tests.adapt.tones import LOW_HZ
from tests.monitor.support import MODEL, record, rows, sound, spans
from tests.support.server import earscape
from tests.support.sounds import RATE


def run(task, folder, store, models, *flags):
    arguments = ("--store", store, "--models", models, "--format", "csv", "--workers", 1)
    done = earscape(task, folder, *arguments, *flags)
    assert done.returncode == 0, done.stderr
    return done


def test_next_months_card_is_the_same_command(tmp_path, models):
    card = tmp_path / "march/north"
    store = tmp_path / "store"
    samples = sound(60, (5, 12), (26, 34))
    for start_s in (0, 30):
        record(card, samples[start_s * RATE :][: 30 * RATE], start_s)
    run("chainsaw", card, store, models, "--model", MODEL)
    card = shutil.copytree(card, tmp_path / "april/north")
    record(card, sound(20, (5, 15)), 1000)
    done = run("chainsaw", card, store, models, "--model", MODEL)
    assert "Left out 2 files" in done.stderr
    assert len(list(csv.DictReader(done.stdout.splitlines()))) == 1
    assert spans(store) == pytest.approx(np.array([[5, 12], [26, 34], [1005, 1015]]), abs=1)
    assert len(rows(store, "embeddings")) == len(rows(store, "files")) == 3
    across = rows(store, "events")[1]
    clip, rate = soundfile.read(store / f"clips/0000/{across['id']}.flac")
    own = clip[round(across["clip_start_s"] * rate) : round(across["clip_end_s"] * rate)]
    assert len(own) / rate == pytest.approx(8, abs=1)
    assert np.abs(np.fft.rfft(own)).argmax() * rate / len(own) == pytest.approx(LOW_HZ, abs=2)
    assert "Left out 3 files" in run("chainsaw", card, store, models, "--model", MODEL).stderr


def test_near_misses_and_scenes_share_a_store(tmp_path, models):
    store = tmp_path / "store"
    samples = sound(60, (20, 40))
    for start_s in (0, 30):
        record(tmp_path / "north", samples[start_s * RATE :][: 30 * RATE], start_s)
    run("chainsaw", tmp_path / "north", store, models, "--model", MODEL, "--threshold", 1)
    run("timeline", tmp_path / "north", store, models, "--model", "scene-pitch")
    assert spans(store, "near_miss") == pytest.approx(np.array([[20, 40]]), abs=1)
    assert spans(store) == pytest.approx(np.array([[0, 20], [20, 40], [40, 60]]), abs=2)
    assert all(row["clip_bytes"] for row in rows(store, "events"))
    assert [row["heard_s"] for row in rows(store, "effort")] == [pytest.approx(60)]
