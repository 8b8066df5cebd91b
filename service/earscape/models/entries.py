"""The model folders under a root, laid out as `<name>/<version>/`."""

import glob
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from earscape.errors import ModelDamagedError
from earscape.io.safe_text import printable
from earscape.models.manifest import Manifest, parse_manifest
from earscape.models.model import MANIFEST_FILE, MODEL_FILE, Model


@dataclass(frozen=True)
class Entry:
    """A model's folder, which is loaded when first needed."""

    folder: Path
    bundled: bool
    stamp: tuple[object, ...]  # changes when its files do

    @cached_property
    def name(self) -> str:
        """The model's name, with any byte that is not text spelled out."""
        return printable(self.folder.parent.name)

    @cached_property
    def version(self) -> str:
        """The model's version, likewise."""
        return printable(self.folder.name)

    @cached_property
    def reference(self) -> str:
        """`name:version`."""
        return f"{self.name}:{self.version}"

    @cached_property
    def manifest(self) -> Manifest | None:
        """The manifest if it is valid, without the time that loading the weights takes."""
        try:
            return parse_manifest((self.folder / MANIFEST_FILE).read_bytes())
        except (OSError, ValidationError):
            return None

    @cached_property
    def loaded(self) -> Model | str:
        """The model, or what is wrong with it."""
        if self.reference != f"{self.folder.parent.name}:{self.folder.name}":
            return (
                f"The model {self.reference} cannot be served: the name of its folder is not "
                "printable UTF-8; rename it."
            )
        try:
            return Model(self.folder)
        except ModelDamagedError as error:
            return printable(str(error))

    @property
    def is_valid(self) -> bool:
        """Whether it loads."""
        return isinstance(self.loaded, Model)


def scan(root: Path, *, bundled: bool) -> list[Entry]:
    """Return the folders by name, and each name's from its highest version down."""
    # Hidden folders are work in progress: a model is renamed into place when it is whole.
    # Unlike pathlib, glob skips them, and does not fail if one vanishes while it looks.
    folders = [root / name for name in glob.glob("*/*/", root_dir=root)]  # noqa: PTH207
    folders.sort(key=lambda path: (version_order(path.name), path.name), reverse=True)
    folders.sort(key=lambda path: path.parent.name)
    return [Entry(folder, bundled, _stamp(folder)) for folder in folders]


def version_order(version: str) -> list[int]:
    """Return a key that sorts 1.10 after 1.9."""
    return [int(number) for number in re.findall("[0-9]+", version)]


def _stamp(folder: Path) -> tuple[object, ...]:
    facts = []
    for name in (MODEL_FILE, MANIFEST_FILE):
        with suppress(OSError):
            status = (folder / name).stat()
            facts.append((name, status.st_size, status.st_ctime_ns, status.st_mtime_ns))
    return tuple(facts)
