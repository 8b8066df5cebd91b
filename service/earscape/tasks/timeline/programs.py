"""Which hearing program each label asks for."""

import numpy as np

from earscape.errors import InvalidOptionError
from earscape.models.manifest import SceneLabel, SceneManifest
from earscape.tasks.timeline.options import SceneOptions

QUIET_DBA = 40
"""Below this calibrated level there is no noise to reduce, whatever the room sounds like."""
_NOISE_REDUCTION = "noise_reduction"


class ProgramTable:
    """The manifest's programs, with the caller's own laid over them.

    Attributes:
        names: The programs. None stands for the labels that have none.
        usual: For each label, the index of its program.
        in_quiet: The same in a quiet room.
        in_pause: For each label with speech, the program of its surroundings alone, if any.

    Raises:
        InvalidOptionError: The caller names something that is neither a label nor a program.
    """

    def __init__(self, manifest: SceneManifest, options: SceneOptions) -> None:
        labels = manifest.labels
        own = options.programs or {}
        known = {*manifest.label_names, *(label.program for label in labels if label.program)}
        if foreign := own.keys() - known:
            raise InvalidOptionError(
                f"programs names {min(foreign)!r}, which is none of the model's labels or "
                f"programs: {', '.join(sorted(known))}."
            )
        chosen = [own.get(x.name) or own.get(x.program or "") or x.program for x in labels]
        self.names = list(dict.fromkeys(chosen))
        self.usual = [self.names.index(name) for name in chosen]
        self.silence = self.usual[manifest.silence_index]
        self.in_quiet = [
            self.silence if _NOISE_REDUCTION in {label.program, name} else program
            for label, name, program in zip(labels, chosen, self.usual, strict=True)
        ]
        alone = {_place(x): at for x, at in zip(labels, self.usual, strict=True) if not x.speech}
        self.in_pause = [alone.get(_place(label)) for label in labels]
        self.speech = np.array([label.speech for label in labels], np.float32)
        self._calibrated = options.spl_offset_db is not None

    def is_quiet(self, level_dba: float) -> bool:
        """Tell whether a level is known to be that of a quiet room."""
        return self._calibrated and level_dba < QUIET_DBA

    def program(self, label: int, level_dba: float) -> str | None:
        """Return the program for one label at one level."""
        return self.names[(self.in_quiet if self.is_quiet(level_dba) else self.usual)[label]]

    def labels_for(self, program: str | None, level_dba: float) -> list[int]:
        """Return the labels that ask for a program at one level."""
        return [x for x in range(len(self.usual)) if self.program(x, level_dba) == program]

    def index_of(self, last_program: str) -> int:
        """Return the index of the program that a resumed stream brings.

        Raises:
            InvalidOptionError: There is no such program.
        """
        if last_program not in self.names:
            names = ", ".join(filter(None, self.names)) or "none"
            raise InvalidOptionError(f"last_program must be one of the programs: {names}.")
        return self.names.index(last_program)


def _place(label: SceneLabel) -> str:
    return label.environment or label.name
