"""Users' text, kept as text in a terminal and in a spreadsheet."""

import unicodedata

FORMULA_STARTS = ("=", "+", "-", "@")

_JOINERS = "\u200c\u200d"  # part of ordinary Persian and Indic words, and of emoji


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on, such as an escape in a file's name."""
    if text.isprintable():
        return text
    return "".join(char if _is_harmless(char) else ascii(char)[1:-1] for char in text)


def as_cell(value: object) -> object:
    """Return a value for a CSV cell. Text that a spreadsheet would run gets an apostrophe first."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def _is_harmless(char: str) -> bool:
    return char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs"
