"""What the names of a data set's files say about their splits and groups."""

import re

from earscape_training.enums import Split

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validation"), Split.VALIDATION),
    **dict.fromkeys(("test", "testing"), Split.TEST),
}

# frugalai's `<site>_<year>_<recording>_<start>-<end>.wav`, of which some lack the year.
_CUT = re.compile(
    r"(?:.*/)?([^/]+_(?:(?:19|20)\d\d_[^/]+|[\da-f]{8}-[\da-f-]{27}))_[\d.]+-[\d.]+\.\w+",
    re.IGNORECASE,
)


def split_in(name: str) -> Split | None:
    """Return the split that a name such as `ahead_ds_testing.csv` mentions last."""
    words = reversed(re.split(r"[\W_]+", name.lower()))
    return next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), None)


def recording_of(name: str, split: Split | None) -> str | None:
    """Return the group of a file that is named as a cut of a longer recording, as in frugalai.

    A source may share one recording's cuts out among its splits, so each split has its own group.
    """
    cut = _CUT.fullmatch(name)
    return cut and (f"{split}/{cut[1]}" if split else cut[1])
