"""Small models of pitch, whose every answer is known: a hum is low, and a whistle is high."""

import numpy as np
import pytest
from onnx import numpy_helper, parser

from earscape.models.manifest import parse_manifest
from earscape.models.store import UNKNOWN_SHA256, add_model
from earscape_training.adapt.memory import memory_file
from earscape_training.data.clip import Clip
from tests.adapt.tones import HIGH_HZ, LOW_HZ, TOP_HZ, tone
from tests.support.sounds import RATE

GRAPH = """
    <ir_version: 8, opset_import: ["": 17]>
    pitch (float[f, 64] frames) => (float[n, 2] scores, float[n, 64] embedding {}) {{
        shape = Constant<value_ints = [-1, 48, 64]>()
        windows = Reshape(frames, shape)
        spectrum = ReduceMean<axes = [1], keepdims = 0>(windows)
        embedding = Softmax(spectrum)
        logits = MatMul(embedding, head)
        scores = Softmax(logits)
        top = MatMul(embedding, top_bands)
        {} = Sigmoid(top)
    }}
"""


def add_pitch_model(models, task, labels):
    is_scene = task == "scene"
    unknown = (", float[n] unknown", "unknown") if is_scene else ("", "unused")
    model = parser.parse_model(GRAPH.format(*unknown))
    lowness = np.where(np.arange(64) < 28, 3, -3).astype("f4")
    model.graph.initializer.extend(
        [
            numpy_helper.from_array(np.c_[lowness, -lowness], "head"),
            numpy_helper.from_array(np.where(np.arange(64) < 56, -5, 9).astype("f4"), "top_bands"),
        ]
    )
    manifest = parse_manifest(
        {
            "format_version": 2,
            "task": task,
            "sha256": UNKNOWN_SHA256,
            "labels": [{"name": name} for name in labels],
            "features": {"kind": "log_mel"},
            "window_frames": 48,
            "hop_frames": 48,
            "licence": {"commercial_use": False, "notice": "For research."},
        }
    )
    kinds = [*zip(labels, (LOW_HZ, HIGH_HZ), strict=True), *[("unknown", TOP_HZ)] * is_scene]
    clips = [
        Clip("", tone(hz, seed, 1.5, 0.15), label, f"{label}{seed}", rate_hz=RATE)
        for label, hz in kinds
        for seed in range(100, 160)
    ]
    weights = model.SerializeToString()
    files = {"memory.npz": memory_file(weights, manifest, clips), "credits.csv": b"credit\nUs\n"}
    add_model(models, f"{task}-pitch", weights, manifest, files)


@pytest.fixture(scope="session")
def parents(tmp_path_factory):
    models = tmp_path_factory.mktemp("parents")
    add_pitch_model(models, "scene", ("Hum", "whistle"))
    add_pitch_model(models, "chainsaw", ("chainsaw", "environment"))
    return models
