from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import soundfile
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from earscape.errors import EarscapeError
from earscape.monitor.store import Store, Verdict, is_store, read_verdicts, schema
from earscape.monitor.store.alerts import Alert, add_alert
from earscape.monitor.store.clips import set_cap, size_and_cap
from earscape.monitor.store.embeddings import SimilarityIndex
from earscape.monitor.store.sources import add_effort, save_source
from earscape.monitor.store.verdicts import set_verdict
from tests.monitor.support import START, add_event, rows


def test_the_migrations_make_the_schema(store):
    with store.reading() as connection:
        migrated = MigrationContext.configure(connection)
        assert migrated.get_current_revision() == schema.REVISION
        assert compare_metadata(migrated, schema.metadata) == []
    assert is_store(store.folder)
    assert store.folder.stat().st_mode & 0o077 == 0


def test_what_is_no_store_of_this_release_is_refused_and_left_alone(store, tmp_path):
    with pytest.raises(EarscapeError, match="is not a store"):
        Store(tmp_path / "missing")
    assert not (tmp_path / "missing").exists()
    with store.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(EarscapeError, match="later release"):
        Store(store.folder)
    (tmp_path / "earscape.sqlite").write_bytes(b"notes " * 100)
    with pytest.raises(EarscapeError, match="not a database"):
        Store(tmp_path)
    assert (tmp_path / "earscape.sqlite").read_bytes() == b"notes " * 100


def test_verdicts_give_true_labels_and_can_be_taken_back(store):
    ids = [add_event(store, at_s) for at_s in range(4)]
    scene = add_event(store, 5, task="scene", label="music", negative_label=None)
    set_verdict(store, ids[0], Verdict.RIGHT)
    set_verdict(store, ids[1], Verdict.WRONG)
    set_verdict(store, ids[2], Verdict.WRONG, "motorbike")
    set_verdict(store, ids[3], Verdict.RIGHT)
    set_verdict(store, ids[3], None)
    set_verdict(store, scene, Verdict.WRONG)
    clips = read_verdicts(store.folder)
    assert [clip.label for clip in clips] == ["chainsaw", "environment", "motorbike"]
    assert (clips[0].source, clips[0].time, clips[0].start_s) == ("north", START, 1)
    assert soundfile.info(clips[0].clip).duration == 6


def test_the_cap_takes_near_misses_then_the_oldest_and_never_a_reviewed_clip(store):
    reviewed, awaited, old, new = (add_event(store, at_s) for at_s in range(4))
    near_miss = add_event(store, 5, near_miss=True)
    set_verdict(store, reviewed, Verdict.WRONG)
    with store.writing() as connection:
        add_alert(connection, Alert("incident", "", "", awaited))
    left = {reviewed, awaited, old, new, near_miss}
    for deleted in (near_miss, old, new, None):
        with store.reading() as connection:
            size, _ = size_and_cap(store, connection)
        set_cap(store, size - 1)
        left -= {deleted}
        assert {int(path.stem) for path in store.folder.rglob("*.flac")} == left
    assert len(rows(store.folder, "events")) == 5
    (usage,) = rows(store.folder, "usage")
    assert usage["clip_bytes"] == sum(path.stat().st_size for path in store.folder.rglob("*.flac"))


def test_a_clip_that_cannot_be_written_does_not_lose_its_event(store):
    (store.folder / "clips").touch()
    add_event(store)
    assert [row["clip_bytes"] for row in rows(store.folder, "events")] == [0]


def test_the_most_similar_come_first_and_new_events_join_them(store):
    vectors = np.random.default_rng(0).standard_normal((12, 32))
    ids = [add_event(store, vector=vector) for vector in vectors]
    cosines = vectors @ vectors[0] / np.linalg.norm(vectors, axis=1)
    index = SimilarityIndex()
    with store.reading() as connection:
        assert list(index.nearest(connection, ids[0], 5)) == [
            ids[i] for i in np.argsort(-cosines)[1:6]
        ]
    twin = add_event(store, vector=3 * vectors[0])
    bare = add_event(store)
    with store.reading() as connection:
        assert index.nearest(connection, ids[0], 1) == {twin: pytest.approx(1, abs=0.01)}
        assert index.nearest(connection, bare, 5) == {}


def test_effort_is_split_at_local_midnight_on_a_day_of_23_hours(store):
    with closing(Store(store.folder)) as again, again.writing() as connection:
        start = datetime(2026, 3, 28, 23, tzinfo=ZoneInfo("Europe/Paris"))
        add_effort(connection, save_source(connection, "north"), start, 26 * 3600)
    assert [row["heard_s"] / 3600 for row in rows(store.folder, "effort")] == [1, 23, 2]
