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
        """Load the API on first use, so that `earscape --help` need not wait for NumPy."""
        if name == "Client":
            return import_module("earscape.client.client").Client
        if name == "__all__" or name in _TASKS or name[:1].isupper():
            return getattr(import_module("earscape.api"), name)
        raise AttributeError(f"module 'earscape' has no attribute {name!r}")

    _TASKS = ("scene", "timeline", "chainsaw", "egocentric")
