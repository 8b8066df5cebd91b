"""Manifests of earlier formats, read as the present one. The stored files are never changed."""

from typing import Any

# Format 1 had one set of fields for all tasks. These meant something to the tasks named only.
_USED_BY = {
    "silence_label": {"scene", "egocentric"},
    "steadiness": {"scene", "egocentric"},
    "unknown_threshold": {"scene", "egocentric"},
    "clip_powers": {"scene"},
    "events": {"chainsaw"},
    "subtracts_participant_mean": {"egocentric"},
}
_OF_SCENE_LABELS = {"environment", "speech", "program"}


def migrated(fields: Any) -> Any:
    """Return a format 1 manifest's fields in format 2, and anything else as it is."""
    if not isinstance(fields, dict) or fields.get("format_version") != 1:
        return fields
    task = str(fields.get("task"))
    new = {name: value for name, value in fields.items() if task in _USED_BY.get(name, {task})}
    new["format_version"] = 2
    match fields:
        case {"task": "foreground", "events": {"threshold": threshold}}:
            new["threshold"] = threshold
    match fields:
        case {"features": {"frame_s": frame_hop_s, **others}}:
            new["features"] = others | {"frame_hop_s": frame_hop_s}
    if task != "scene" and isinstance(fields.get("labels"), list):
        new["labels"] = [_without_scene_fields(label) for label in fields["labels"]]
    return new


def _without_scene_fields(label: Any) -> Any:
    if not isinstance(label, dict):
        return label
    return {name: value for name, value in label.items() if name not in _OF_SCENE_LABELS}
