"""All that a killed run needs to go on."""

import json
from pathlib import Path
from typing import Any

import keras
import numpy as np


class Checkpoint:
    """A compiled model's variables, its optimiser's, and the loop's own state, in one file."""

    def __init__(self, model: keras.Model, path: Path) -> None:
        if not model.optimizer.built:
            model.optimizer.build(model.trainable_variables)
        self._variables, self._path = [*model.variables, *model.optimizer.variables], path

    def save(self, **state: Any) -> None:
        """Replace the file, whole or not at all."""
        draft = self._path.with_name(f"unfinished.{self._path.name}")
        np.savez(
            draft, *(variable.numpy() for variable in self._variables), state=json.dumps(state)
        )
        draft.replace(self._path)

    def restore(self) -> dict[str, Any]:
        """Load the file if there is one, and return the loop's state."""
        if not self._path.exists():
            return {}
        with np.load(self._path) as saved:
            for index, variable in enumerate(self._variables):
                variable.assign(saved[f"arr_{index}"])
            return dict(json.loads(saved["state"].item()))
