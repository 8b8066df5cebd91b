import shutil
from contextlib import closing
from datetime import UTC, datetime

import numpy as np

from earscape.cli.adapt import adapt_to
from earscape.monitor.store import Store, Verdict, clips, events, sources, verdicts
from tests.adapt.tones import LOW_HZ, MIDDLE_HZ, tone
from tests.support.sounds import RATE


def review(store, hour, task, heard_as, label):
    """Store an event of a middle pitch, with a low one in its margins, and mark it wrong."""
    sound = np.concatenate([tone(LOW_HZ, hour), tone(MIDDLE_HZ, hour), tone(LOW_HZ, hour)])
    with store.writing() as connection:
        event = events.Event(
            source_id=sources.save_source(connection, "north"),
            task=task,
            model=f"{task}-pitch:1",
            label=heard_as,
            negative_label="environment" if task == "chainsaw" else None,
            score=0.9,
            near_miss=False,
            start=datetime(2026, 3, 14, hour, tzinfo=UTC),
            duration_s=4,
        )
        clip = clips.Clip((sound * 32767).astype(np.int16), RATE, 4, 8)
        event_id = events.save_event(store, connection, event, clip)
    verdicts.set_verdict(store, event_id, Verdict.WRONG, label)


def test_a_stores_verdicts_adapt_the_model_of_their_task(parents, tmp_path, capsys):
    models = shutil.copytree(parents, tmp_path / "models")
    with closing(Store(tmp_path / "store", create=True)) as store:
        for hour, label in enumerate([None, None, "motorbike"]):
            review(store, hour, "chainsaw", "chainsaw", label)
        for hour, label in enumerate(["whistle", "whistle", "kettle"], 5):
            review(store, hour, "scene", "Hum", label)
    for task, count in (("chainsaw", 3), ("scene", 2)):
        result = adapt_to(tmp_path / "store", f"{task}-pitch", f"my-{task}", models)
        assert (result.model, result.new_labels) == (f"my-{task}:1", [])
        held_out = result.rows[1]
        assert (held_out.count, held_out.before, held_out.after) == (count, 0, 1)
    assert "under 5 verdicts: kettle" in capsys.readouterr().err
