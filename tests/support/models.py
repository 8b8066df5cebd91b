"""Model folders for tests."""

import hashlib
import json
import shutil

from onnx import parser

from earscape.models.registry import BUNDLED


def copy_bundled(root, name, version, source="scene", **changes):
    folder = root / name / str(version)
    shutil.copytree(max((BUNDLED / source).iterdir()), folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | changes))
    return folder


def loudness_model(
    root, name="loudness", labels=("faint", "loud"), width=64, frames=50, unknown_above=99, **fields
):
    """Write a model with a known answer and no history: is the mean of a window above 0?

    A mean over `unknown_above` is none of the labels.
    """
    graph = parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        loudness (float[frames, {width}] frames) => (float[n, 2] scores, float[n] unknown) {{
            shape = Constant<value_ints = [-1, {width * frames}]>()
            signs = Constant<value = float[1, 2] {{-5, 5}}>()
            windows = Reshape(frames, shape)
            means = ReduceMean<axes = [1]>(windows)
            logits = MatMul(means, signs)
            scores = Softmax(logits)
            limit = Constant<value_float = {float(unknown_above)}>()
            flat = ReduceMean<axes = [1], keepdims = 0>(windows)
            excess = Sub(flat, limit)
            unknown = Sigmoid(excess)
        }}
    """)
    folder = root / name / "1"
    folder.mkdir(parents=True)
    weights = graph.SerializeToString()
    (folder / "model.onnx").write_bytes(weights)
    manifest = {
        "format_version": 1,
        "task": "scene",
        "sha256": hashlib.sha256(weights).hexdigest(),
        "labels": [{"name": label} for label in labels],
        "features": {"kind": "log_mel"},
        "window_frames": frames,
        "hop_frames": frames,
    }
    (folder / "manifest.json").write_text(json.dumps(manifest | fields))
    return folder


def ward_model(root, name="ward", **fields):
    """Write a model of another program's features: `desk` below 0, and `bedside` above."""
    features = {"kind": "external", "columns": ["pitch_sma", "mfcc_sma[1]"]}
    labels = ("desk", "bedside")
    return loudness_model(
        root, name, labels, 2, 500, task="egocentric", features=features, **fields
    )
