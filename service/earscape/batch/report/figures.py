"""A report's pictures, each as a URL that holds its own data."""

import base64
import io
import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from earscape.batch.periods import SourceHours
from earscape.batch.report.calendars import Calendars
from earscape.batch.report.style import add_legend, label_colours, name_rows, rows_height_in
from earscape.batch.report.tables import SourceRow, label_shares
from earscape.batch.summaries import Summaries
from earscape.io.plotting import new_figure
from earscape.io.safe_text import printable
from earscape.tasks.egocentric.groups import Comparison

_WIDTH_IN = 9


def data_url(media_type: str, content: bytes) -> str:
    """Return a URL that needs no other file."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def picture(figure: Figure, form: str = "png") -> str:
    """Return a figure as a URL."""
    file = io.BytesIO()
    figure.savefig(file, format=form, dpi=110)
    return data_url(f"image/{form}", file.getvalue())


def calendar(calendars: Calendars, hours: SourceHours) -> str | None:
    """Draw one source's calendar, if any of its files has a time."""
    if not (days := calendars.days(hours)):
        return None
    figure = new_figure(_WIDTH_IN, 0.6 + rows_height_in(len(days)))
    axes = figure.subplots()
    calendars.draw(axes, hours)
    calendars.add_key(figure, [axes])
    return picture(figure)


def positions(sources: Sequence[SourceRow]) -> str | None:
    """Draw the sites to scale, with no map: its server would learn where they are."""
    placed = [(row.position, row) for row in sources if row.position]
    if not placed:
        return None
    figure = new_figure(_WIDTH_IN, 4.5)
    axes = figure.subplots()
    most = max(row.total["events"] for _, row in placed) or 1
    for (latitude, longitude), row in placed:
        events = row.total["events"]
        colour = "tab:red" if events else "white"
        axes.scatter(longitude, latitude, 40 + 260 * events / most, colour, edgecolors="0.2")
        label = f"{printable(row.name)} ({events})"
        axes.annotate(label, (longitude, latitude), (11, -3), textcoords="offset points")
    middle = np.mean([latitude for (latitude, _), _ in placed])
    axes.set_aspect(1 / max(0.05, math.cos(math.radians(middle))), adjustable="datalim")
    axes.set(xlabel="Longitude, degrees east", ylabel="Latitude, degrees north")
    axes.ticklabel_format(useOffset=False)
    axes.margins(0.25)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    return picture(figure)


def shares(summaries: Summaries) -> str:
    """Draw how each participant's time divides, a group at a time."""
    everyone = sorted(summaries.sources.values(), key=lambda hours: hours.source.group or "")
    theirs = [label_shares(hours) for hours in everyone]
    colours = label_colours(summaries)
    figure = new_figure(_WIDTH_IN, 0.6 + rows_height_in(len(everyone)))
    axes = figure.subplots()
    left = np.zeros(len(everyone))
    for label, colour in colours.items():
        widths = np.array([each.get(label, 0) for each in theirs])
        axes.barh(range(len(everyone)), widths, left=left, color=colour)
        left += widths
    sources = (hours.source for hours in everyone)
    name_rows(axes, [f"{s.name} ({s.group})" if s.group else s.name for s in sources])
    axes.set(xlim=(0, 1), xlabel="Share of the time heard")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, colours)
    return picture(figure)


def rates(comparison: Comparison) -> str | None:
    """Draw each participant's changes an hour as a dot, and each group's mean as a bar."""
    if len(comparison.groups) < 2:
        return None
    per_hour = 3600 / comparison.step_s
    figure = new_figure(_WIDTH_IN, 1 + 0.5 * len(comparison.groups))
    axes = figure.subplots()
    for row, group in enumerate(comparison.groups):
        values = [
            p.change_rate * per_hour for p in comparison.participants if p.group == group.group
        ]
        spread = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]  # so that equal ones all show
        axes.scatter(values, row + spread, color="tab:blue", alpha=0.7, clip_on=False)
        axes.vlines(group.mean_change_rate * per_hour, row - 0.35, row + 0.35, color="black")
    name_rows(axes, [group.group for group in comparison.groups])
    axes.set_xlim(left=0)
    axes.set_xlabel("Changes an hour")
    return picture(figure)
