"""A warning for `EARSCAPE_*` variables that nothing reads."""

import os
import sys
from difflib import get_close_matches

from earscape.cli.shared import complain

_PREFIX = "EARSCAPE_"
_NOT_SETTINGS = {"API_KEY", "NOTIFY", "SERVER", "TEST_DATA"}  # of `listen`, `watch` and the tests


def warn_of_unknown_variables() -> None:
    """Write a line to standard error for each variable that is no setting."""
    given = {
        name: name.upper().removeprefix(_PREFIX)
        for name in os.environ
        if name.upper().startswith(_PREFIX)
    }
    if set(given.values()) <= _NOT_SETTINGS or "--help" in sys.argv:  # pydantic is slow to load
        return
    from earscape.settings import Settings

    known = _NOT_SETTINGS | {field.upper() for field in Settings.model_fields}
    for name, suffix in sorted(given.items()):
        if suffix not in known:
            (nearest,) = get_close_matches(suffix, known, n=1, cutoff=0)
            complain(f"{name} is no setting, and is ignored; the nearest is {_PREFIX}{nearest}.")
