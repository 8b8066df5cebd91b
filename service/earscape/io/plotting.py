"""Figures and colours for all plots."""

from collections.abc import Sequence

import matplotlib as mpl
from matplotlib.figure import Figure

Colour = tuple[float, float, float, float]


def new_figure(width_in: float, height_in: float) -> Figure:
    """Return a figure that needs no screen, and in which a `$` in a name stays text."""
    mpl.rcParams["text.parse_math"] = False
    return Figure((width_in, height_in), layout="constrained")


def colours_for(labels: Sequence[str]) -> dict[str, Colour]:
    """Assign each label a colour, using the palette's ten strong colours first."""
    palette = mpl.colormaps["tab20"]
    return {name: palette((2 * n + n // 10) % 20) for n, name in enumerate(labels)}
