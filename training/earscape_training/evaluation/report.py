"""An evaluation as one HTML file with its plots inside it."""

import base64
import io
from collections.abc import Iterator
from importlib.resources import files

import jinja2
import numpy as np
from matplotlib.figure import Figure

from earscape.io.plotting import colours_for, new_figure
from earscape_training.evaluation.evaluate import Evaluation
from earscape_training.evaluation.metrics import Figures
from earscape_training.evaluation.sweeps import Point

_MOST_LABELS_WITH_COUNTS = 24


def html_report(evaluation: Evaluation) -> str:
    """Return the HTML of an evaluation's report."""
    template = files(__package__).joinpath("report.html").read_text("utf-8")
    plots = {title: _data_url(figure) for title, figure in _plots(evaluation)}
    levels = {"clip": evaluation.per_clip, "window": evaluation.per_window}
    page: jinja2.Template = jinja2.Template(template, autoescape=True)
    return page.render(e=evaluation, levels=levels, plots=plots)


def _plots(evaluation: Evaluation) -> Iterator[tuple[str, Figure]]:
    for unit, figures in (("clip", evaluation.per_clip), ("window", evaluation.per_window)):
        yield f"Confusion matrix, by {unit}", _confusion(figures)
        yield f"Precision and recall, by {unit}", _curves(figures)
    sweeps = evaluation.sweeps
    for name, title in (
        ("gain_db", "Gain, dB"),
        ("speech_snr_db", "Speech over the clip, dB"),
        ("noise_snr_db", "The clip over noise, dB"),
        ("context_windows", "Context, windows"),
    ):
        if lines := {k.removeprefix(name).strip("_"): v for k, v in sweeps.items() if name in k}:
            yield f"Sweep: {title.lower().replace('db', 'dB')}", _sweep(lines, title)


def _confusion(figures: Figures) -> Figure:
    counts = np.array(figures.confusion)
    labels = figures.confusion_labels
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    side = min(16, 3.5 + 0.35 * len(labels))
    figure = new_figure(side, side)
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Answer", ylabel="Truth")
    if len(labels) <= _MOST_LABELS_WITH_COUNTS:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", c=colour, size=8)
    return figure


def _curves(figures: Figures) -> Figure:
    figure = new_figure(9, 5)
    axes = figure.subplots()
    colours = colours_for(list(figures.classes))
    for name, c in figures.classes.items():
        recall, precision = np.array([c.recall, c.precision])
        axes.plot(recall[recall > 0], precision[recall > 0], c=colours[name])
    lines = list(axes.lines)
    for name, c in figures.classes.items():
        axes.plot(c.recall_at_best, c.precision_at_best, "o", c=colours[name])
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    figure.legend(lines, list(figures.classes), loc="outside right upper", frameon=False)
    return figure


def _sweep(lines: dict[str, list[Point]], title: str) -> Figure:
    figure = new_figure(9, 3.2)
    accuracy_axes, map_axes = figure.subplots(1, 2)
    for label, points in lines.items():
        values = [point.value for point in points]
        accuracy_axes.plot(values, [point.accuracy for point in points], "o-", label=label)
        accuracy_axes.set(xticks=values, xlabel=title, ylabel="Accuracy")
        map_axes.plot(values, [point.map for point in points], "o-", label=label)
        map_axes.set(xticks=values, xlabel=title, ylabel="mAP")
    if len(lines) > 1:
        map_axes.legend(frameon=False)
    return figure


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
