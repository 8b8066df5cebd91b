"""What users stored with an earlier release opens whole."""

import json
from pathlib import Path

import pytest

from earscape import ChainsawResult, EgocentricOptions, Engine, Settings, TimelineResult
from earscape.errors import ModelNotFoundError
from earscape.models.manifest import parse_manifest

# As release 0.4.0 wrote it.
FORMAT_1 = Path(__file__).with_name("format_1")
FIELDS = json.loads((FORMAT_1 / "ward/1/manifest.json").read_text())
SPECTRAL = {"features": {"kind": "log_mel"}, "events": {"threshold": 0.3, "windows": 4}}
ENVELOPE = {
    "duration_s": 3,
    "silent": False,
    "clipped": False,
    "model": {"name": "m", "version": "1"},
    "usage": {"cpu_s": 0, "energy_wh": 0, "co2_g": 0, "energy_source": "estimated"},
}


def test_a_format_1_folder_serves_and_is_left_as_it_is():
    before = (FORMAT_1 / "ward/1/manifest.json").read_bytes()
    table = "pitch_sma,mfcc_sma[1]\n" + "-1,-1\n" * 500 + "1,1\n" * 500
    engine = Engine(Settings(models=FORMAT_1))
    result = engine.egocentric(table.encode(), EgocentricOptions(model="ward"))
    assert [(s.label, s.end_s) for s in result.segments] == [("desk", 10), ("bedside", 20)]
    assert (FORMAT_1 / "ward/1/manifest.json").read_bytes() == before


def test_each_task_keeps_the_fields_that_meant_something_to_it():
    labels = [{"name": "desk", "program": "quiet", "speech": True}, {"name": "bedside"}]
    fields = FIELDS | SPECTRAL | {"labels": labels, "clip_powers": [0.8, 1.3]}
    scene = parse_manifest(fields | {"task": "scene"})
    assert (scene.labels[0].program, scene.clip_powers) == ("quiet", (0.8, 1.3))
    assert parse_manifest(fields | {"task": "chainsaw"}).events.windows == 4
    voice = parse_manifest(fields | {"task": "foreground", "features": FIELDS["features"]})
    assert voice.threshold == 0.3
    for manifest in (scene, voice):
        assert parse_manifest(manifest.model_dump_json().encode()) == manifest


def test_a_field_of_another_task_is_refused_in_format_2():
    fields = parse_manifest(FIELDS).model_dump()
    with pytest.raises(ValueError, match="clip_powers"):
        parse_manifest(fields | {"clip_powers": [1, 1]})


def test_a_version_that_is_no_longer_bundled_says_how_to_keep_it(engine):
    with pytest.raises(ModelNotFoundError, match=r"copy its folder .* --models"):
        engine.registry.find("scene:1.1")


def test_stored_results_still_validate():
    event = {"start_s": 0, "end_s": 3, "probability": 0.9, "rank": 1}
    saws = {
        "detected": True,
        "probability": 0.9,
        "threshold": 0.4,
        "events": [event],
        "windows": [],
    }
    assert ChainsawResult.model_validate(ENVELOPE | saws).label == "chainsaw"
    span = {"start_s": 0, "end_s": 3, "label": "music", "confidence": 1, "program": None}
    summary = {"seconds_by_label": {"music": 3}, "silent_s": 0, "change_rate": 0, "step_s": 0.48}
    spans = [span | {"silent": False, "unknown": False}]
    scenes = {"summary": summary | {"changes_per_hour": 0}, "segments": spans, "windows": spans}
    assert TimelineResult.model_validate(ENVELOPE | scenes).summary.unknown_s == 0
