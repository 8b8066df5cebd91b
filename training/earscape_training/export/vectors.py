"""Test vectors: what the service makes of known input, so that a port can be checked against it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from earscape.audio.arrays import Floats
from earscape.audio.limits import Limits
from earscape.features.kinds import AudioFeatures, ExternalFeatures
from earscape.models.manifest import Manifest, SceneManifest
from earscape.models.model import Model
from earscape.models.pipeline import Pipeline
from earscape.models.scored import PipelineConfig
from earscape.tasks.timeline import TimelineOptions
from earscape.tasks.timeline.tracker import SceneTracker
from earscape_training.augment.effects import RATE_HZ, resample
from earscape_training.export.program_vectors import program_vectors
from earscape_training.export.trials import frames_of, simulated_sounds

_SOUNDS = 7


def write_vectors(model: Model, folder: Path) -> None:
    """Write a model's test vectors into a new folder. The audio is simulated, never the user's."""
    folder.mkdir()
    manifest = model.manifest
    features = manifest.features
    samples = None
    if isinstance(features, ExternalFeatures):
        frames = frames_of(np.zeros(RATE_HZ, np.float32), manifest)
    else:
        samples = _audio(manifest, features)
        soundfile.write(folder / "audio.wav", samples, features.sample_rate_hz, "FLOAT")
        frames = features.extractor()(samples)
    np.save(folder / "frames.npy", frames)
    output = model.run(frames)
    heads = {"scores": output.scores, "unknown": output.unknown, "snr_db": output.snr_db}
    columns: dict[str, Any] = {
        name: x.astype(float).round(6).tolist() for name, x in heads.items() if x is not None
    }
    if not isinstance(features, ExternalFeatures):
        last_frames = (
            manifest.window_frames - 1 + manifest.hop_frames * np.arange(len(output.scores))
        )
        columns["end_sample"] = (
            last_frames * features.hop_samples + features.frame_samples
        ).tolist()
    if isinstance(manifest, SceneManifest) and samples is not None:
        columns |= _decisions(model, manifest, samples)
        _write_json(folder / "programs.json", program_vectors(manifest))
    rows = zip(*columns.values(), strict=True)
    _write_json(folder / "windows.json", [dict(zip(columns, row, strict=True)) for row in rows])


def _audio(manifest: Manifest, features: AudioFeatures) -> Floats:
    """Return whole windows of sound. They start with the zeros of a streaming export's state."""
    overlap = features.frame_samples - features.hop_samples
    sound = resample(np.concatenate(list(simulated_sounds(_SOUNDS))), features.sample_rate_hz)
    hops = len(sound) // features.hop_samples // manifest.hop_frames
    length = (manifest.window_frames + hops * manifest.hop_frames) * features.hop_samples
    return np.pad(np.resize(sound, length), (overlap, 0))


def _decisions(model: Model, manifest: SceneManifest, samples: Floats) -> dict[str, Any]:
    options = TimelineOptions(sample_rate=manifest.features.sample_rate_hz)
    tracker = SceneTracker(manifest, options)
    runs = Pipeline(PipelineConfig(model), options, Limits()).read(samples)
    windows = [window for run in runs for window, _ in tracker.push(run)]
    return {
        "level_dba": [window.level_dba for window in windows],
        "label": [window.label for window in windows],
        "program": [window.program for window in windows],
    }


def _write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content) + "\n", "utf-8")
