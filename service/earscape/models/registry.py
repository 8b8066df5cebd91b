"""Models by name and version, from folders laid out as `<name>/<version>/`."""

import glob
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from earscape.errors import InvalidOptionError, ModelDamagedError, ModelNotFoundError
from earscape.features.kinds import Features
from earscape.models.model import MANIFEST_FILE, MODEL_FILE, Model

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the models inside the package; a checkout has them at its top.
BUNDLED = (
    _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1] / "models"
)


@dataclass(frozen=True)
class Entry:
    """A model's folder, which is loaded when first needed."""

    folder: Path
    bundled: bool
    stamp: tuple[object, ...]  # changes when its files do

    @cached_property
    def name(self) -> str:
        """The model's name."""
        return self.folder.parent.name

    @cached_property
    def version(self) -> str:
        """The model's version."""
        return self.folder.name

    @cached_property
    def loaded(self) -> Model | str:
        """The model, or what is wrong with it."""
        try:
            return Model(self.folder)
        except ModelDamagedError as error:
            return str(error)


class Registry:
    """A user's models, then the bundled ones, each name from its highest version down."""

    def __init__(self, user_folder: Path | None = None) -> None:
        is_bundled = user_folder and user_folder.resolve() == BUNDLED.resolve()
        self._user_folder = None if is_bundled else user_folder
        self._bundled = _scan(BUNDLED, bundled=True)
        self._found = _scan(self._user_folder, bundled=False) if self._user_folder else []
        self.entries = self._found + self._bundled

    def refresh(self) -> bool:
        """Load and check what has changed in the user's folder, then swap it in all at once."""
        if self._user_folder is None:
            return False
        seen = {entry: entry for entry in self._found}  # these are loaded already
        found = [seen.get(entry, entry) for entry in _scan(self._user_folder, bundled=False)]
        if found == self._found:
            return False
        serving = {e.folder: e for e in self.entries if isinstance(e.loaded, Model)}
        # A folder that is being overwritten keeps serving its old model until the new one is valid.
        usable = [e if isinstance(e.loaded, Model) else serving.get(e.folder, e) for e in found]
        self._found, self.entries = found, usable + self._bundled
        return True

    @property
    def serves_any(self) -> bool:
        """Whether there is a valid model."""
        return any(isinstance(entry.loaded, Model) for entry in self.entries)

    def faults(self) -> list[str]:
        """Say what is wrong with each folder as it now is, even if its old model still serves."""
        return [e.loaded for e in (*self._found, *self._bundled) if isinstance(e.loaded, str)]

    def matching(self, reference: str) -> list[Entry]:
        """Return the one or more entries that match `name[:version]`."""
        name, _, version = reference.partition(":")
        matches = [e for e in self.entries if e.name == name and version in {"", e.version}]
        if not matches:
            known = ", ".join(sorted({f"{e.name}:{e.version}" for e in self.entries}))
            advice = ""
            if any(entry.bundled and entry.name == name for entry in self.entries):
                advice = (
                    " Only the current version is bundled; to keep an earlier one, copy its folder"
                    " from that release into your --models folder."
                )
            raise ModelNotFoundError(f"There is no model {reference!r}; there are {known}.{advice}")
        return matches

    def find(self, reference: str) -> Model:
        """Return the first valid model that matches `name[:version]`."""
        matches = self.matching(reference)
        model = next((e.loaded for e in matches if isinstance(e.loaded, Model)), None)
        if model is None:
            raise ModelDamagedError(matches[0].loaded)
        return model

    def get(self, task: str, reference: str | None = None) -> Model:
        """Return a model for a task, which by default is the one named after it."""
        model = self.find(reference or task)
        if model.manifest.task != task:
            raise InvalidOptionError(
                f"The model {model.name!r} is for the {model.manifest.task} task, not for {task}."
            )
        return model

    def foreground_detector(self, features: Features, frames: int) -> Model | None:
        """Return a model named `foreground` that reads such segments, if there is one."""
        loaded = (entry.loaded for entry in self.entries if entry.name == "foreground")
        for model in (model for model in loaded if isinstance(model, Model)):
            has = (model.manifest.task, model.manifest.features, model.manifest.window_frames)
            if has == ("foreground", features, frames):
                return model
        return None


def _scan(root: Path, *, bundled: bool) -> list[Entry]:
    # Hidden folders are work in progress: a model is renamed into place when it is whole.
    # Unlike pathlib, glob skips them, and does not fail if one vanishes while it looks.
    folders = [root / name for name in glob.glob("*/*/", root_dir=root)]  # noqa: PTH207
    folders.sort(key=lambda path: [int(n) for n in re.findall("[0-9]+", path.name)], reverse=True)
    return [
        Entry(folder, bundled, _stamp(folder))
        for folder in sorted(folders, key=lambda path: path.parent.name)
    ]


def _stamp(folder: Path) -> tuple[object, ...]:
    facts = []
    for name in (MODEL_FILE, MANIFEST_FILE):
        with suppress(OSError):
            status = (folder / name).stat()
            facts.append((name, status.st_size, status.st_ctime_ns, status.st_mtime_ns))
    return tuple(facts)
