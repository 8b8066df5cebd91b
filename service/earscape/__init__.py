"""Earscape tells what surroundings a microphone is in."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# ONNX Runtime reads this once, when first imported, and reports to its makers unless it is set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from earscape.api import *  # noqa: F403
    from earscape.client.client import Client as Client
else:

    def __getattr__(name: str) -> object:
        """Load the API on first use, so that the command can set NumPy's threads before that."""
        names = vars(
            import_module("earscape.client.client" if name == "Client" else "earscape.api")
        )
        if name not in {"Client", "__all__", *names.get("__all__", ())}:
            raise AttributeError(f"module 'earscape' has no attribute {name!r}")
        return names[name]
