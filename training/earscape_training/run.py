"""One training run: what was asked for, and where its files go."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from earscape.errors import InvalidOptionError


@dataclass(frozen=True)
class Run:
    """The arguments that every trainer takes."""

    data: Path
    models: Path
    name: str
    steps: int
    seed: int
    runs: Path
    teacher: Path | None = None
    folds: int = 0

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]*", self.name):
            raise InvalidOptionError("A model's name may have letters, digits, '_', '-' and '.'.")
        if self.folds == 1:
            raise InvalidOptionError("Cross-validation needs at least 2 folds.")
        self.models.mkdir(parents=True, exist_ok=True)  # better to fail now than after training

    def folder(self, inputs: Iterable[object]) -> Path:
        """Return the run's own folder. Only the same arguments and inputs find it again."""
        identity = repr((self.steps, self.seed, self.teacher is not None, *inputs))
        folder = self.runs / f"{self.name}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder
