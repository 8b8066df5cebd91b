"""What the licences of training audio allow, and the credits that they ask for."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from earscape.models.manifest import Licence
from earscape_training.data.corpus import Recording

CREDITS_FILE = "credits.csv"

_CREDIT_COLUMNS = ("credit", "origin", "licence", "source")
# The whole text must match: anything more, such as a collection's own terms, is another condition.
_OPEN = re.compile(
    r"(cc-?0|cc-by(-sa)?|apache)(-v?\d(\.\d)?)?|public-domain|mit|0?bsd(-[23](-clause)?)?"
)
_RESTRICTED = re.compile(r"\b(nc|non-?commercial|research)\b")
_RESTRICTED_NOTICE = "Some of the training audio is non-commercial or has no stated licence."
_OPEN_NOTICE = f"The training audio's licences allow commercial use. Ship {CREDITS_FILE} with it."


def is_open(licence: str) -> bool:
    """Tell whether a licence is CC0, public domain, CC-BY, CC-BY-SA, MIT, BSD or Apache."""
    return bool(_OPEN.fullmatch(_normalised(licence)))


def licence_of(recordings: Sequence[Recording], parent: Licence | None) -> Licence:
    """Work out what a model may be used for.

    Args:
        recordings: What it was trained on.
        parent: The licence of the weights that it started from, or None for random weights.

    Returns:
        No commercial use if any audio or the parent forbids it, commercial use if all of them
        allow it, and otherwise a licence that says neither.
    """
    if parent and parent.commercial_use is False:
        return parent
    if any(_RESTRICTED.search(_normalised(r.licence)) for r in recordings):
        return Licence(commercial_use=False, notice=_RESTRICTED_NOTICE)
    audio_is_open = bool(recordings) and all(is_open(r.licence) for r in recordings)
    if audio_is_open and (parent is None or parent.commercial_use):
        return Licence(commercial_use=True, notice=_OPEN_NOTICE)
    return Licence()


def credits_table(recordings: Iterable[Recording], inherited: bytes = b"") -> bytes:
    """Return the credits of some recordings as CSV, or nothing if none has any.

    Args:
        recordings: What a model was trained on.
        inherited: The table of the model that it started from, whose credits still apply.
    """
    rows = {(r.credit, r.origin, r.licence, r.source) for r in recordings if r.credit or r.origin}
    inherited_rows = list(csv.reader(io.StringIO(inherited.decode())))[1:]
    if not (rows or inherited_rows):
        return b""
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(_CREDIT_COLUMNS)
    table.writerows(sorted({*rows, *map(tuple, inherited_rows)}))
    return text.getvalue().encode()


def _normalised(licence: str) -> str:
    return re.sub(r"[\s_]+", "-", licence.strip().lower())
