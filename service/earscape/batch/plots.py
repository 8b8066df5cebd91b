"""A run as a picture: timelines, or activity by day and hour."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from earscape.batch.jobs import Job
from earscape.batch.work import Outcome
from earscape.io.plotting import Colour, colours_for, new_figure
from earscape.io.safe_text import printable
from earscape.tasks.clock import clock_time

_NOT_RECORDED = "0.88"
_MOST_TICKS = 50

Cell = tuple[date, int]


def draw(
    jobs: Mapping[str, Job], outcomes: Sequence[Outcome], task: str, file: BinaryIO, suffix: str
) -> None:
    """Draw timelines, or a calendar if there are several files and their times are known."""
    totals: Counter[str] = Counter()
    for start_s, end_s, label, *_ in (s for outcome in outcomes for s in outcome.stretches):
        if label:
            totals[label] += round(1000 * (end_s - start_s))
    colours = colours_for([label for label, _ in totals.most_common()])
    dated = [(start, o) for o in outcomes if (start := jobs[o.name].start_time)]
    if len(jobs) > 1 and dated:
        figure = _calendar(dated, colours, task, undated=len(outcomes) - len(dated))
    else:
        figure = _timelines(outcomes, colours, task)
    figure.savefig(file, format=suffix.removeprefix(".").lower(), dpi=130)


def _timelines(outcomes: Sequence[Outcome], colours: dict[str, Colour], task: str) -> Figure:
    """Give one file a row for each label, and several files a row each."""
    alone = len(outcomes) == 1
    names = [*colours] or [task] if alone else [outcome.name for outcome in outcomes]
    longest_s = max(
        [s.end_s for o in outcomes for s in o.stretches] + [o.duration_s for o in outcomes]
    )
    unit, unit_s = ("h", 3600) if longest_s > 7200 else ("min", 60) if longest_s > 300 else ("s", 1)
    figure, axes = _rows(names)
    for index, outcome in enumerate(outcomes):
        if not alone:
            axes.broken_barh([(0, outcome.duration_s / unit_s)], (index - 0.4, 0.8), color="0.93")
        for row, label in enumerate(colours):
            bars = [
                (a / unit_s, (b - a) / unit_s)
                for a, b, name, *_ in outcome.stretches
                if name == label
            ]
            # The edge keeps ten seconds of saw visible in a night.
            axes.broken_barh(
                bars, ((row if alone else index) - 0.4, 0.8), color=colours[label], lw=0.4
            )
    title = printable(Path(outcomes[0].name).name) if alone else f"{len(outcomes)} files"
    axes.set(xlim=(0, longest_s / unit_s), xlabel=f"Time, {unit}", title=title)
    if not alone:
        _legend(figure, colours)
    return figure


def _calendar(
    dated: Sequence[tuple[datetime, Outcome]], colours: dict[str, Colour], task: str, undated: int
) -> Figure:
    recorded: dict[Cell, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for start, outcome in dated:
        for start_s, end_s, label in [
            (0, outcome.duration_s, ""),
            *(s[:3] for s in outcome.stretches),
        ]:
            for cell, part_s in _by_hour(start, start_s, end_s) if label is not None else ():
                recorded[cell][label or ""] += part_s
    days = {day: row for row, day in enumerate(sorted({day for day, _ in recorded}))}
    figure, axes = _rows([day.isoformat() for day in days])
    box = {"aspect": "auto", "extent": (0, 24, len(days) - 0.5, -0.5), "interpolation": "none"}
    if task == "chainsaw":
        minutes = np.full((len(days), 24), np.nan)
        for (day, hour), seconds in recorded.items():
            minutes[days[day], hour] = seconds["chainsaw"] / 60
        most = float(np.nanmax(minutes)) or 1
        axes.imshow(minutes * 0, cmap="Greys", vmin=0, vmax=1, **box)  # type: ignore[arg-type]
        heard = np.ma.masked_where(~(minutes > 0), minutes)
        # The scale starts in colour, so that one short event cannot pass for a quiet hour.
        image = axes.imshow(heard, cmap="autumn_r", vmin=0, vmax=most, **box)  # type: ignore[arg-type]
        figure.colorbar(image, label="Minutes of chainsaw")
        title = "Chainsaws (white: none; grey: not recorded)"
    else:
        pixels = np.zeros((len(days), 24, 4))
        for (day, hour), seconds in recorded.items():
            if labels := seconds.keys() - {""}:
                pixels[days[day], hour] = colours[max(sorted(labels), key=seconds.__getitem__)]
        axes.imshow(pixels, **box)  # type: ignore[arg-type]
        _legend(figure, colours)
        title = "The commonest label in each hour (grey: not recorded)"
    title += f"\n{undated} files without a clock time are left out" * bool(undated)
    zone = dated[0][0].tzinfo or "as given"
    axes.set(facecolor=_NOT_RECORDED, xticks=range(0, 25, 2), xlabel=f"Hour ({zone})", title=title)
    return figure


def _by_hour(start: datetime, start_s: float, end_s: float) -> Iterator[tuple[Cell, float]]:
    while end_s - start_s > 1e-3 and (now := clock_time(start, start_s)):
        left_s = 3600 - 60 * now.minute - now.second - now.microsecond / 1e6
        yield (now.date(), now.hour), min(left_s, end_s - start_s)
        start_s += left_s


def _rows(names: Sequence[str]) -> tuple[Figure, Axes]:
    figure = new_figure(11, 2.2 + 0.25 * min(len(names), _MOST_TICKS))
    axes, step = figure.subplots(), 1 + len(names) // _MOST_TICKS
    axes.set_yticks(range(0, len(names), step), [printable(name)[-40:] for name in names[::step]])
    axes.set_ylim(len(names) - 0.5, -0.5)
    return figure, axes


def _legend(figure: Figure, colours: dict[str, Colour]) -> None:
    if shown := list(colours.items())[:20]:
        patches, names = (
            [Patch(color=colour) for _, colour in shown],
            [printable(n) for n, _ in shown],
        )
        figure.legend(patches, names, loc="outside lower center", ncols=4, frameon=False)
