"""Users' text, kept as text in a terminal and in a spreadsheet."""


def printable(text: str) -> str:
    """Spell out what a terminal would act on, such as an escape in a file's name."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    )


def as_cell(value: object) -> object:
    """Keep a spreadsheet from running a cell's text as a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
