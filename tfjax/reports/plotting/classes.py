"""Figures of which classes are mistaken, and for what."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from tfjax.evaluation.scores import Outcomes
from tfjax.reports.plotting.figures import COLUMN, LINE, add_legend, new_figure, print_style, short_label, text_width
from tfjax.reports.plotting.intervals import Interval, over_seeds, whiskers

PAGE_ROWS = 70  # The named rows that fit on a page.
WORST_CLASSES = 15


@print_style()
def confusion_matrices(panels: Mapping[str, Outcomes], title: str) -> Figure:
    """A matrix for each panel, with rows that sum to 1.

    Where the names do not fit side by side, the columns are numbered. Where they overfill a page, the rows are too.
    """
    pooled = Outcomes.join(list(panels.values()))
    labels = sorted({*pooled.label, *pooled.predicted})
    names = [short_label(label) for label in labels] if len(labels) * len(panels) <= PAGE_ROWS else []
    margin = max(map(text_width, names), default=0.2)
    side = COLUMN - 0.35 - margin
    columns_named = bool(names) and len(names) * LINE <= side
    height = max(side, len(names) * LINE) + 0.4 + (margin if columns_named else LINE)
    figure = new_figure(height * len(panels) + 0.45, title)
    *column, key = figure.subplots(len(panels) + 1, height_ratios=[height] * len(panels) + [0.09])
    for axes, (name, outcomes) in zip(column, panels.items(), strict=True):
        picture = _draw_matrix(axes, outcomes, labels)
        axes.set_title(f"{short_label(name)}: {outcomes.accuracy:.1f}% correct")
        _name_classes(axes, names, columns_named)
    figure.colorbar(picture, key, orientation="horizontal", ticks=[0, 0.1, 0.5, 1], label="Share of the row's clips")
    return figure


def _draw_matrix(axes: Axes, outcomes: Outcomes, labels: list[str]) -> AxesImage:
    own, counts = outcomes.confusion()
    shares, places = np.zeros((len(labels), len(labels))), np.flatnonzero(np.isin(np.array(labels, object), own))
    shares[np.ix_(places, places)] = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    edges = (0.5, len(labels) + 0.5, len(labels) + 0.5, 0.5)
    cells = np.ma.masked_equal(shares, 0)  # The grid shows through these.
    return axes.imshow(
        cells, "Greys", PowerNorm(0.4, 0, 1), aspect="auto", interpolation="nearest", extent=edges, zorder=1
    )


def _name_classes(axes: Axes, names: list[str], columns_named: bool) -> None:
    numbers = range(1, len(names) + 1)
    if columns_named:
        axes.set_xticks(numbers, names, rotation=90)
        axes.set_yticks(numbers, names)
        axes.set(xlabel="Predicted label", ylabel="True label")
        return
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel="Predicted label, by number", ylabel="True label" if names else "True label, in alphabetical order")
    axes.grid(axis="x" if names else "both")
    if names:
        axes.set_yticks(numbers, [f"{name} {number:\u2007>2}" for number, name in enumerate(names, 1)])


@print_style()
def class_errors(series: Mapping[str, Sequence[Outcomes]], title: str) -> Figure:
    """The error rates of the classes that have the highest. Each series has the outcomes of each of its seeds."""
    errors = {name: _error_rates(trials) for name, trials in series.items()}
    labels = sorted({label for rates in errors.values() for label in rates})
    labels.sort(key=lambda label: -sum(rates[label].mean for rates in errors.values() if label in rates))
    worst, seeds, thickness = labels[:WORST_CLASSES], max(map(len, series.values())), 0.8 / len(series)
    figure = new_figure(0.7 + len(worst) * max(LINE, 0.065 * len(series) + 0.03), title)
    axes, legend = figure.subplots(), []
    shades = colormaps["Blues"](np.linspace(0.8, 0.1, len(series)))
    for index, (name, rates) in enumerate(errors.items()):
        points = [rates.get(label, Interval(0, 0, 0)) for label in worst]
        places, means = np.arange(len(worst)) - 0.4 + (index + 0.5) * thickness, [point.mean for point in points]
        bars = axes.barh(places, means, thickness, color=shades[index], edgecolor="black", linewidth=0.3)
        legend.append((bars[0], name))
        if seeds > 1:
            axes.errorbar(means, places, xerr=whiskers(points), fmt="none", color="black", elinewidth=0.6)
    axes.set_yticks(range(len(worst)), map(short_label, worst))
    axes.set(ylim=(len(worst) - 0.5, -0.5), xlim=(0, max(axes.get_xlim()[1], 1)))
    axes.set_xlabel("Clips labelled wrongly (%)" + (f",\nwith 95% intervals over {seeds} seeds" if seeds > 1 else ""))
    axes.set_title(f"The worst {len(worst)} of {len(labels)} classes" if worst != labels else "Errors by class")
    axes.grid(axis="x")
    add_legend(figure, legend, handle=1.5)
    return figure


def _error_rates(trials: Sequence[Outcomes]) -> dict[str, Interval]:
    rates: dict[str, list[float]] = {}
    for outcomes in trials:
        for label, scores in outcomes.by_class().items():
            if scores["clips"]:
                rates.setdefault(label, []).append(100 - scores["recall"])
    return {label: over_seeds(percentages) for label, percentages in rates.items()}
