"""Models by name and version, from folders laid out as `<name>/<version>/`."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from earscape.errors import InvalidOptionError, ModelDamagedError, ModelNotFoundError
from earscape.features.kinds import Features
from earscape.models.model import Model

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

    @property
    def name(self) -> str:
        """The model's name."""
        return self.folder.parent.name

    @property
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
        self.entries = _scan(BUNDLED, bundled=True)
        if user_folder and user_folder.resolve() != BUNDLED.resolve():
            self.entries = _scan(user_folder, bundled=False) + self.entries

    def get(self, task: str, reference: str | None = None) -> Model:
        """Return the first sound model that matches `name[:version]`."""
        name, _, version = (reference or task).partition(":")
        matches = [e for e in self.entries if e.name == name and version in {"", e.version}]
        if not matches:
            known = ", ".join(sorted({f"{e.name}:{e.version}" for e in self.entries}))
            raise ModelNotFoundError(f"There is no model {reference or task!r}; there are {known}.")
        # A version that was asked for by number is never swapped for another folder's.
        candidates = matches[:1] if version else matches
        model = next((e.loaded for e in candidates if isinstance(e.loaded, Model)), None)
        if model is None:
            raise ModelDamagedError(matches[0].loaded)
        if model.manifest.task != task:
            raise InvalidOptionError(
                f"The model {name!r} is for the {model.manifest.task} task, not for {task}."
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
    folders = [path for path in root.glob("[!.]*/[!.]*") if path.is_dir()]
    folders.sort(key=lambda path: [int(n) for n in re.findall("[0-9]+", path.name)], reverse=True)
    return [Entry(folder, bundled) for folder in sorted(folders, key=lambda path: path.parent.name)]
