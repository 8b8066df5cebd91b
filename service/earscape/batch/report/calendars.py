"""One source's days and hours as a grid."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from earscape.batch.periods import Period, SourceHours
from earscape.batch.report.style import DEAD, NOT_RECORDED, add_legend, label_colours, name_rows
from earscape.batch.summaries import Summaries
from earscape.io.plotting import Colour

_NOTHING: Colour = (1, 1, 1, 1)
# Days without a recording are drawn, since they are lost effort, but not a reset clock's decades.
_LONGEST_GAP_DAYS = 14


class Calendars:
    """Draws every source on the same scale: the minutes of events, or the commonest label."""

    def __init__(self, summaries: Summaries) -> None:
        self._finds_events = summaries.plan.task.finds_events
        self._target = summaries.labels[0]
        self._colours = label_colours(summaries)
        periods = (p for hours in summaries.sources.values() for p in hours.hours.values())
        most_s = max((period.seconds.get(self._target, 0) for period in periods), default=0)
        # The scale starts in colour, so that one short event cannot pass for a quiet hour.
        self._scale = ScalarMappable(Normalize(0, most_s / 60 or 1), mpl.colormaps["autumn_r"])

    @property
    def caption(self) -> str:
        """What the colours show."""
        if self._finds_events:
            return f"Minutes of {self._target} in each hour"
        return "The commonest label in each hour"

    @staticmethod
    def days(hours: SourceHours) -> list[date]:
        """Return the days to draw."""
        days: list[date] = []
        for day in sorted({hour.date() for hour in hours.hours if hour}):
            gap = (day - days[-1]).days if days else 0
            if gap <= _LONGEST_GAP_DAYS:
                days += [day - timedelta(back) for back in range(gap - 1, 0, -1)]
            days.append(day)
        return days

    def draw(self, axes: Axes, hours: SourceHours) -> None:
        """Draw a source that has at least one day."""
        rows = {day: row for row, day in enumerate(self.days(hours))}
        cells = defaultdict(list)  # the hour that happens twice has two periods
        for hour, period in hours.hours.items():
            if hour:
                cells[rows[hour.date()], hour.hour].append(period)
        pixels = np.full((len(rows), 24, 4), NOT_RECORDED)
        for cell, periods in cells.items():
            pixels[cell] = self._colour(Period.total(periods))
        extent = (0, 24, len(rows) - 0.5, -0.5)
        axes.imshow(pixels, aspect="auto", extent=extent, interpolation="none")
        name_rows(axes, [day.isoformat() for day in rows])
        zones = sorted({hour.tzname() or "as given" for hour in hours.hours if hour})
        axes.set(xticks=range(0, 25, 2), xlabel=f"Hour ({', '.join(zones)})")

    def add_key(self, figure: Figure, panels: Sequence[Axes]) -> None:
        """Say what the colours stand for."""
        colours = {"none": _NOTHING} if self._finds_events else self._colours
        add_legend(figure, {"not recorded": NOT_RECORDED, "dead microphone": DEAD} | colours)
        if self._finds_events:
            figure.colorbar(self._scale, ax=panels, label="Minutes", fraction=0.03, aspect=12)

    def _colour(self, period: Period) -> Colour:
        if self._finds_events and (seconds := period.seconds.get(self._target)):
            red, green, blue, alpha = self._scale.to_rgba(np.array(seconds / 60))
            return red, green, blue, alpha
        if period.seconds.get(None, 0) > period.recorded_s / 2:
            return DEAD
        heard = {label: s for label, s in period.seconds.items() if label}
        return self._colours[max(sorted(heard), key=heard.__getitem__)] if heard else _NOTHING
