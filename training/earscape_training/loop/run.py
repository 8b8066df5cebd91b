"""One training run: what was asked for, and where its files go."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from earscape.errors import InvalidOptionError
from earscape.models.store import check_name


@dataclass(frozen=True)
class Run:
    """The arguments that every trainer takes. None leaves a choice to the trainer."""

    data: Path
    models: Path
    name: str
    runs: Path
    seed: int = 0
    steps: int | None = None
    init: str | None = None
    teacher: Path | None = None
    folds: int = 0

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.folds == 1:
            raise InvalidOptionError("Cross-validation needs at least 2 folds.")
        self.models.mkdir(parents=True, exist_ok=True)  # better to fail now than after training

    def folder(self, inputs: Iterable[object]) -> Path:
        """Return the run's own folder. Only the same arguments and inputs find it again."""
        # Another release may have another network, which the checkpoint would not fit.
        identity = repr(
            (version("earscape"), self.steps, self.seed, self.teacher is not None, *inputs)
        )
        folder = self.runs / f"{self.name}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder
