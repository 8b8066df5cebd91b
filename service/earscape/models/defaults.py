"""Which version a model's name alone means.

The default starts as the promoted version, or else the bundled one, or else the user's first.
Each later version of the user's then takes over, if it has the same labels and is not held back.
The rule needs only the folders, so every process and replica that has them agrees.
"""

import glob
from collections.abc import Collection, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from earscape.models.entries import Entry, version_order

PROMOTION_FILE = "default.json"


class Promotion(BaseModel, frozen=True):
    """The content of `<name>/default.json`.

    Attributes:
        version: The promoted one, or None for whichever is bundled.
        held_back: The user's other versions at that time, which it was chosen over.
    """

    version: str | None
    held_back: tuple[str, ...] = ()


def read_promotions(root: Path) -> dict[str, Promotion | None]:
    """Return the promotion of each name that has one, or None if its file is damaged."""
    promotions: dict[str, Promotion | None] = {}
    for name in glob.glob(f"*/{PROMOTION_FILE}", root_dir=root):  # noqa: PTH207 (see `scan`)
        path = root / name
        try:
            promotions[path.parent.name] = Promotion.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            promotions[path.parent.name] = None
    return promotions


def choose_default(
    versions: Sequence[Entry], promotion: Promotion | None, candidates: Collection[str]
) -> Entry:
    """Return the default among one name's versions. It is a damaged one if no other will do.

    Args:
        versions: The user's from the highest down, then the bundled ones.
        promotion: The user's last choice, if any.
        candidates: References that are on trial, and so become the default only by promotion.
    """
    own = [entry for entry in versions if not entry.bundled]
    start = next((entry for entry in versions if entry.bundled), None)
    if promotion:
        start = next((entry for entry in own if entry.version == promotion.version), start)
        own = [entry for entry in own if entry.version not in promotion.held_back]
    later = [entry for entry in own if entry.reference not in candidates]
    if start and not start.bundled:
        later = [e for e in later if version_order(e.version) > version_order(start.version)]
    labelled = next((e for e in (start, *reversed(later)) if e and e.manifest), None)
    # A folder whose labels cannot be read may be meant as the default.
    line = [e for e in later if not e.manifest or _labels(e) == _labels(labelled)]
    # The user's model never gives way to a bundled one, whose licence or labels may not suit.
    if start and not (start.bundled and line):
        line.append(start)
    line = line or list(versions)
    return next((entry for entry in line if entry.is_valid), line[0])


def _labels(entry: Entry | None) -> tuple[str, list[str]] | None:
    return (entry.manifest.task, entry.manifest.label_names) if entry and entry.manifest else None
