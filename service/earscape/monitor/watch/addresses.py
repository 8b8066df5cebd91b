"""What a watcher's arguments name."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from earscape.batch.sources import folder_names
from earscape.errors import InvalidOptionError
from earscape.io.safe_text import printable
from earscape.monitor.watch.live import Connect
from earscape.monitor.watch.network import stream_blocks, without_secrets

MICROPHONE = "microphone"
_NAMED = re.compile(r"(?P<name>[^=:/\\]+)=(?P<address>.+)", re.DOTALL)


class LiveAddress(NamedTuple):
    """A stream or the microphone: its name, its address without secrets, and how to open it."""

    name: str
    address: str
    connect: Connect


class Addresses(NamedTuple):
    """The live sources, and each absolute folder with its name."""

    live: list[LiveAddress]
    folders: dict[Path, str]


def parse_addresses(arguments: Sequence[str], microphone: Connect) -> Addresses:
    """Read folders, URLs and the word `microphone`, each of which may follow `NAME=`.

    Raises:
        InvalidOptionError: One is none of these, or a folder is within another.
    """
    live = []
    folders: dict[Path, str | None] = {}
    for number, argument in enumerate(arguments, 1):
        named = None if Path(argument).is_dir() else _NAMED.fullmatch(argument)
        name = printable(named["name"]) if named else None
        address = named["address"] if named else argument
        if address == MICROPHONE:
            live.append(LiveAddress(name or MICROPHONE, MICROPHONE, microphone))
        elif "://" in address:
            shown = printable(without_secrets(address))
            default = shown.partition("://")[2].rstrip("/")
            live.append(LiveAddress(name or default, shown, partial(stream_blocks, address)))
        elif Path(address).is_dir():
            folders[Path(os.path.abspath(address))] = name  # noqa: PTH100 (a link keeps its name)
        else:  # a mistyped URL may hold a password
            shown = f"Source {number}" if re.search("[@=?]", argument) else argument
            raise InvalidOptionError(f"{shown} is not a folder, a stream's URL or `{MICROPHONE}`.")
    for folder in folders:
        if outer := next((parent for parent in folder.parents if parent in folders), None):
            raise InvalidOptionError(f"{folder} is in {outer}, which is watched at every depth.")
    defaults = folder_names(folders)
    return Addresses(
        live, {path: name or printable(defaults[path]) for path, name in folders.items()}
    )
