"""Divide groups among training, validation and testing."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from earscape.errors import InvalidTableError
from earscape_training.enums import Split

_SHARES = {Split.TRAIN: 0.7, Split.TEST: 0.2, Split.VALIDATION: 0.1}


class Member(NamedTuple):
    """One clip's group and label, and the split that its source asks for, if any."""

    group: str
    label: str
    requested: Split | None


def assign_splits(clips: Iterable[Member], rng: np.random.Generator) -> dict[str, Split]:
    """Give each group one split, so that each label's clips come near to 70/10/20.

    A group that the source holds out stays held out, and none is added to the source's own.

    Returns:
        The split of each group.

    Raises:
        InvalidTableError: The source has a group in two of its splits.
    """
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    requests: dict[str, Split | None] = {}
    for group, label, requested in clips:
        sizes[group][label] += 1
        if requests.setdefault(group, requested) != requested:
            raise InvalidTableError(
                f"The group {group} is in more than one of the source's splits."
            )
    totals = sum(sizes.values(), Counter[str]())
    given = set(requests.values()) - {None, Split.TRAIN}
    open_splits = [split for split in _SHARES if split not in given]
    filled: Counter[tuple[Split, str]] = Counter()

    def fullness(split: Split, group: str) -> float:
        """Return how full the split would be halfway through taking the group."""
        return sum(
            count * (filled[split, label] + count / 2) / totals[label] / _SHARES[split]
            for label, count in sizes[group].items()
        )

    assigned = {}
    # The largest go first, so that the small ones can even things out.
    for group in sorted(rng.permutation(sorted(sizes)).tolist(), key=lambda g: -sizes[g].total()):
        requested = requests[group]
        split = (
            requested
            if requested and requested in given
            else min(open_splits, key=lambda s: fullness(s, group))
        )
        assigned[group] = split
        filled.update({(split, label): count for label, count in sizes[group].items()})
    return assigned
