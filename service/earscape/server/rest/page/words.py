"""Numbers and labels as people read them."""

import math


def spoken(label: str) -> str:
    """Return `in_vehicle` as "in vehicle"."""
    return label.replace("_", " ")


def named(label: str) -> str:
    """Return `in_vehicle` as "In vehicle"."""
    return spoken(label[:1].upper() + label[1:])


def percent(share: float) -> str:
    """Return 0.42 as "42%"."""
    return f"{share:.0%}"


def counted(count: int, thing: str) -> str:
    """Return "1 event" or "2 events"."""
    return f"{count} {thing}{'' if count == 1 else 's'}"


def clock(seconds: float) -> str:
    """Return a length of time as "0.3 s", "4:05" or "1:04:05"."""
    if not math.isfinite(seconds) or 0 < seconds < 1:
        return f"{seconds:.1f} s"
    minutes, second = divmod(int(seconds + 0.5), 60)  # halves go up, as on the page's axis
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
