"""Bundled models that are whole only once a user brings the YAMNet that they listen through."""

from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import compose

from earscape.models.manifest import parse_manifest
from earscape.models.model import MANIFEST_FILE, MODEL_FILE
from earscape.models.registry import BUNDLED
from earscape.models.store import add_model
from earscape_training.yamnet.graph import hearing
from earscape_training.yamnet.weights import Yamnet

HEADS = BUNDLED / ".heads"  # hidden from the registry, which could not run them


def add_heads(yamnet: Yamnet, registry: Path) -> Iterator[Path]:
    """Yield the folder of each model whose head was trained on these very weights."""
    for path in sorted(HEADS.glob(f"*/{MANIFEST_FILE}")):
        manifest = parse_manifest(path.read_bytes())
        if manifest.training["yamnet_fingerprint"] == yamnet.fingerprint:
            weights = joined(yamnet, path.with_name(MODEL_FILE).read_bytes())
            yield add_model(registry, path.parent.name, weights, manifest)


def joined(yamnet: Yamnet, head: bytes) -> bytes:
    """Return one model, in which the head gets what is `heard` from the same `frames`."""
    front, back = hearing(yamnet), onnx.load_from_string(head)
    back = compose.add_prefix(back, "head/", rename_inputs=False, rename_outputs=False)
    graph = onnx.helper.make_graph(
        [*front.graph.node, *back.graph.node],
        "joined",
        [item for item in back.graph.input if item.name != "heard"],
        back.graph.output,
        [*front.graph.initializer, *back.graph.initializer],
    )
    model = onnx.helper.make_model(
        graph, opset_imports=back.opset_import, ir_version=back.ir_version
    )
    return model.SerializeToString()
