"""A run as a picture: timelines, or a calendar for each source."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from earscape.batch.chains import Chain
from earscape.batch.outcomes import Outcome
from earscape.batch.report.calendars import Calendars
from earscape.batch.report.style import add_legend, label_colours, name_rows, rows_height_in
from earscape.batch.summaries import Summaries
from earscape.io.plotting import new_figure
from earscape.io.safe_text import printable

_MOST_COLUMNS = 4
_MOST_HEIGHT_IN = 400  # a PNG holds no more


def overview(
    summaries: Summaries, chains: Sequence[Chain], outcomes: Mapping[str, Outcome]
) -> Figure:
    """Draw a calendar for each source if there are several files with times, or else timelines."""
    calendars = Calendars(summaries)
    sources = [hours for hours in summaries.sources.values() if calendars.days(hours)]
    if len(outcomes) == 1 or not sources:
        names = (job.name for chain in chains for job in chain)
        return _timelines(summaries, [outcomes[name] for name in names if name in outcomes])
    columns = min(_MOST_COLUMNS, math.ceil(math.sqrt(len(sources) / 3)))
    rows = math.ceil(len(sources) / columns)
    panel_in = rows_height_in(max(len(calendars.days(hours)) for hours in sources))
    figure = new_figure(5 + 6 * columns, min(_MOST_HEIGHT_IN, 1 + rows * panel_in))
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(len(sources))]
    for axes, hours in zip(panels, sources, strict=True):
        calendars.draw(axes, hours)
        axes.set_title(printable(hours.source.name), loc="left")
    calendars.add_key(figure, panels)
    undated = sum(outcome.start_s is None for outcome in outcomes.values())
    left_out = f"\n{undated:,} files without a clock time are left out" if undated else ""
    figure.suptitle(calendars.caption + left_out)
    return figure


def _timelines(summaries: Summaries, outcomes: Sequence[Outcome]) -> Figure:
    """Give one file a row for each label, and several files a row each."""
    colours = label_colours(summaries)
    alone = len(outcomes) == 1
    names = [*colours] or [summaries.labels[0]] if alone else [o.name for o in outcomes]
    ends_s = [stretch.end_s for outcome in outcomes for stretch in outcome.heard]
    longest_s = max(ends_s + [outcome.duration_s for outcome in outcomes])
    unit, unit_s = ("h", 3600) if longest_s > 7200 else ("min", 60) if longest_s > 300 else ("s", 1)
    figure = new_figure(11, 1.2 + rows_height_in(len(names)))
    axes = figure.subplots()
    name_rows(axes, names)
    for index, outcome in enumerate(outcomes):
        if not alone:
            axes.broken_barh([(0, outcome.duration_s / unit_s)], (index - 0.4, 0.8), color="0.93")
        for row, label in enumerate(colours):
            bars = [
                (stretch.start_s / unit_s, (stretch.end_s - stretch.start_s) / unit_s)
                for stretch in outcome.heard
                if stretch.label == label
            ]
            if bars:  # the edge keeps ten seconds of saw visible in a night
                height = ((row if alone else index) - 0.4, 0.8)
                axes.broken_barh(bars, height, color=colours[label], lw=0.4)
    title = printable(outcomes[0].name) if alone else f"{len(outcomes)} files"
    axes.set(xlim=(0, longest_s / unit_s), xlabel=f"Time, {unit}", title=title)
    if not alone:
        add_legend(figure, colours)
    return figure
