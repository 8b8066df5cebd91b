"""What a run's plots share."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from earscape.batch.periods import Period
from earscape.batch.summaries import Summaries
from earscape.io.plotting import Colour, colours_for
from earscape.io.safe_text import printable
from earscape.tasks.results import UNKNOWN

NOT_RECORDED: Colour = (0.9, 0.9, 0.9, 1)
DEAD: Colour = (0.15, 0.15, 0.15, 1)

_UNKNOWN_COLOUR: Colour = (0.6, 0.6, 0.6, 1)
_MOST_TICKS = 50
_MOST_IN_LEGEND = 20


def label_colours(summaries: Summaries) -> dict[str, Colour]:
    """Give a colour to each label that was heard, the commonest first."""
    total = Period.total([p for hours in summaries.sources.values() for p in hours.hours.values()])
    seconds = total.labelled
    colours = colours_for(sorted(seconds, key=lambda label: -seconds[label]))
    return colours | ({UNKNOWN: _UNKNOWN_COLOUR} if total.seconds.get(UNKNOWN) else {})


def rows_height_in(count: int) -> float:
    """Return the height of a panel with so many rows."""
    return 1 + 0.2 * min(count, _MOST_TICKS)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label a panel's rows, from the top down."""
    step = 1 + len(names) // _MOST_TICKS
    axes.set_yticks(range(0, len(names), step), [printable(name)[-40:] for name in names[::step]])
    axes.set_ylim(len(names) - 0.5, -0.5)


def add_legend(figure: Figure, colours: Mapping[str, Colour]) -> None:
    """Say beneath a figure what its colours stand for."""
    if shown := list(colours.items())[:_MOST_IN_LEGEND]:
        patches = [Patch(facecolor=colour, edgecolor="0.6", lw=0.5) for _, colour in shown]
        names = [printable(name) for name, _ in shown]
        figure.legend(patches, names, loc="outside lower center", ncols=4, frameon=False)
