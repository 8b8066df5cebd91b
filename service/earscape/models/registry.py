"""Models by name and version: the user's own, then the bundled ones."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from earscape.errors import InvalidOptionError, ModelDamagedError, ModelNotFoundError
from earscape.features.kinds import Features
from earscape.features.spectrum import interchangeable
from earscape.models.defaults import PROMOTION_FILE, Promotion, choose_default, read_promotions
from earscape.models.entries import Entry, scan
from earscape.models.model import Model
from earscape.models.paths import own_models
from earscape.settings import Settings

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the models inside the package; a checkout has them at its top.
BUNDLED = (
    _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1] / "models"
)


@dataclass(frozen=True)
class _State:
    """What is served. A refresh replaces it whole, so that other threads need no lock."""

    entries: list[Entry]
    hidden: list[Entry]
    promotions: dict[str, Promotion | None]
    defaults: dict[str, Entry] = field(default_factory=dict)  # filled as names are asked for


class Registry:
    """Finds models, and loads each when it is first needed. Threads may share it.

    Args:
        user_folder: Has the user's models. It need not exist.
        commercial_only: Whether to hide the models whose licence rules out commercial use.
        candidates: Versions on trial, as `name:version`, which only promotion makes the default.
    """

    def __init__(
        self,
        user_folder: Path | None = None,
        *,
        commercial_only: bool = False,
        candidates: Collection[str] = (),
    ) -> None:
        is_bundled = user_folder and user_folder.resolve() == BUNDLED.resolve()
        self._user_folder = None if is_bundled else user_folder
        self._commercial_only = commercial_only
        self._candidates = candidates
        self._bundled = scan(BUNDLED, bundled=True)
        self._found, promotions = self._read_user_folder()
        self._state = self._new_state(self._found, promotions)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """Return the registry that the settings describe."""
        return cls(
            own_models(settings.models),
            commercial_only=settings.commercial_only,
            candidates={*settings.canary, *settings.shadow},
        )

    @property
    def entries(self) -> list[Entry]:
        """The user's models, then the bundled ones, each name from its highest version down."""
        return self._state.entries

    @property
    def serves_any(self) -> bool:
        """Whether there is a valid model."""
        return any(entry.is_valid for entry in self.entries)

    def refresh(self) -> bool:
        """Load what has changed in the user's folder, swap it in, and return whether any had."""
        old = self._state
        seen = {entry: entry for entry in self._found}  # these are loaded already
        found, promotions = self._read_user_folder()
        found = [seen.get(entry, entry) for entry in found]
        if found == self._found and promotions == old.promotions:
            return False
        # Files that are being copied in look damaged, so what serves goes on until they are valid.
        serving = {entry.folder: entry for entry in old.entries if entry.is_valid}
        usable = [entry if entry.is_valid else serving.get(entry.folder, entry) for entry in found]
        new = self._new_state(usable, promotions)
        for name in {entry.name for entry in old.entries}:
            before = self._default(old, name)
            if before and before.is_valid and before in new.entries:
                after = self._default(new, name)
                new.defaults[name] = after if after and after.is_valid else before
        self._found = found
        self._state = new
        return True

    def faults(self) -> list[str]:
        """Say what is wrong with each folder as it now is, even if its old model still serves."""
        state = self._state
        shown = (entry for entry in (*self._found, *self._bundled) if entry not in state.hidden)
        faults = [entry.loaded for entry in shown if isinstance(entry.loaded, str)]
        return faults + [_bad_promotion(name) for name, ok in state.promotions.items() if not ok]

    def listing(self) -> list[tuple[Entry, bool]]:
        """Return each entry, and whether it is the default of its name."""
        state = self._state
        return [(entry, entry is self._default(state, entry.name)) for entry in state.entries]

    def matching(self, reference: str) -> list[Entry]:
        """Return the one or more entries that match `name[:version]`.

        Raises:
            ModelNotFoundError: There are none.
        """
        return _matching(self._state, reference)

    def default(self, name: str) -> Entry | None:
        """Return the version that a name alone means, or None if its promotion is damaged."""
        return self._default(self._state, name)

    def default_name(self, task: str) -> str:
        """Return the name of a task's default model: its own, or if hidden `<task>-open`."""
        twin = f"{task}-open"
        names = {entry.name for entry in self.entries} if self._commercial_only else ()
        return twin if task not in names and twin in names else task

    def find(self, reference: str) -> Model:
        """Return the model that `name[:version]` means.

        Raises:
            ModelNotFoundError: There is none.
            ModelDamagedError: It failed its checks.
        """
        state = self._state
        name, _, version = reference.partition(":")
        entry = _matching(state, reference)[0] if version else self._default(state, name)
        if entry is None:
            raise ModelDamagedError(_bad_promotion(name))
        if isinstance(entry.loaded, str):
            raise ModelDamagedError(entry.loaded)
        return entry.loaded

    def get(self, task: str, reference: str | None = None) -> Model:
        """Return a model for a task, which by default is the one named after it.

        Raises:
            EarscapeError: As `find` does, or because the model is for another task.
        """
        model = self.find(reference or self.default_name(task))
        if model.manifest.task != task:
            raise InvalidOptionError(
                f"The model {model.name!r} is for the {model.manifest.task} task, not for {task}."
            )
        return model

    def foreground_detector(self, features: Features, frames: int) -> Model | None:
        """Return a model named `foreground` that reads such segments, if there is one."""
        versions = [entry for entry in self.entries if entry.name == "foreground"]
        for entry in [self.default("foreground"), *versions] if versions else []:
            if entry and (manifest := entry.manifest):
                fits = (manifest.task, manifest.window_frames) == ("foreground", frames)
                if fits and interchangeable(manifest.features, features) and entry.is_valid:
                    return self.find(entry.reference)
        return None

    def _read_user_folder(self) -> tuple[list[Entry], dict[str, Promotion | None]]:
        if self._user_folder is None:
            return [], {}
        return scan(self._user_folder, bundled=False), read_promotions(self._user_folder)

    def _new_state(self, own: list[Entry], promotions: dict[str, Promotion | None]) -> _State:
        entries = own + self._bundled
        hidden = [e for e in entries if self._commercial_only and _is_non_commercial(e)]
        return _State([entry for entry in entries if entry not in hidden], hidden, promotions)

    def _default(self, state: _State, name: str) -> Entry | None:
        if name not in state.defaults:
            versions = _matching(state, name)
            if name in state.promotions and not state.promotions[name]:
                return None
            promotion = state.promotions.get(name)
            state.defaults[name] = choose_default(versions, promotion, self._candidates)
        return state.defaults[name]


def _matching(state: _State, reference: str) -> list[Entry]:
    name, _, version = reference.partition(":")

    def among(entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.name == name and version in {"", entry.version}]

    if matches := among(state.entries):
        return matches
    known = ", ".join(sorted({entry.reference for entry in state.entries})) or "none"
    message = f"There is no model {reference!r}; there are {known}."
    if among(state.hidden):
        message += " That one is not for commercial use, so EARSCAPE_COMMERCIAL_ONLY hides it."
    elif any(entry.bundled and entry.name == name for entry in state.entries):
        message += (
            " Only the current version is bundled; to keep an earlier one, copy its folder"
            " from that release into your --models folder."
        )
    raise ModelNotFoundError(message)


def _is_non_commercial(entry: Entry) -> bool:
    return entry.manifest is not None and entry.manifest.licence.commercial_use is False


def _bad_promotion(name: str) -> str:
    return f"The {PROMOTION_FILE} of {name!r} is damaged; run `earscape models promote` again."
