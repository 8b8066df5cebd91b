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
    open_licences: bool = False  # use only rows whose licence allows commercial use
    warm_start: bool = False  # train from `init` as hard as from random weights

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.folds == 1:
            raise InvalidOptionError("Cross-validation needs at least 2 folds.")
        self.models.mkdir(parents=True, exist_ok=True)  # better to fail now than after training

    def folder(self, inputs: Iterable[object]) -> Path:
        """Create and return the run's own folder.

        Args:
            inputs: The data and the recipe. Only the same inputs and arguments find the folder,
                and its checkpoint, again.
        """
        teacher = self.teacher and hashlib.sha256(self.teacher.read_bytes()).hexdigest()
        # Another release may have another network, which the checkpoint would not fit.
        arguments = (version("earscape"), self.steps, self.seed, self.warm_start, teacher)
        digest = hashlib.sha256(repr((*arguments, *inputs)).encode()).hexdigest()
        folder = self.runs / f"{self.name}-{digest[:10]}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder
