"""Checkpoints, from which an interrupted run resumes."""

import json
from pathlib import Path
from typing import Any

import keras
import numpy as np

from earscape.io.atomic import atomic_file


class Checkpoint:
    """A compiled model's variables, its optimiser's, and the loop's own state, in one file."""

    def __init__(self, model: keras.Model, path: Path) -> None:
        if not model.optimizer.built:
            model.optimizer.build(model.trainable_variables)
        self._variables = [*model.variables, *model.optimizer.variables]
        self._path = path

    def save(self, **state: Any) -> None:
        """Write the variables and the loop's `state` atomically."""
        values = [variable.numpy() for variable in self._variables]
        with atomic_file(self._path, overwrite=True) as file:
            np.savez(file, *values, state=json.dumps(state))

    def restore(self) -> dict[str, Any]:
        """Load the file if there is one, and return the loop's state."""
        if not self._path.exists():
            return {}
        with np.load(self._path) as saved:
            for index, variable in enumerate(self._variables):
                variable.assign(saved[f"arr_{index}"])
            return dict(json.loads(saved["state"].item()))
