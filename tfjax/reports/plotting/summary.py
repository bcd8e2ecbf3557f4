"""The figure of what was found in an archive."""

import collections
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tfjax.reports.plotting.figures import LINE, new_figure, print_style, short_label
from tfjax.reports.summary import HOUR, Summary, Tally

MOST_CLASSES = 20
NAMED_FILES = 12


@print_style()
def summary_figure(summary: Summary) -> Figure:
    """The commonest classes' counts, their rates through the day, and each file's count."""
    labels, total = summary.labels[:MOST_CLASSES], summary.total
    rows = max(LINE * len(labels), 0.5)
    title = f"Events: {total.counts.total():,}    Files: {len(summary.files):,}    Hours: {total.seconds / HOUR:,.2f}"
    heights = (rows + 0.55, rows + 1, 0.55 + max(LINE * len(summary.files), 0.5) if _named(summary) else 1.4)
    figure = new_figure(sum(heights), title)
    grid = figure.add_gridspec(len(heights), height_ratios=heights)
    classes, hours, files = (figure.add_subfigure(grid[row]).subplots() for row in range(len(heights)))
    classes.bar_label(classes.barh(range(len(labels)), [total.counts[label] for label in labels]), padding=2)
    classes.set_xlim(0, 1.35 * max(total.counts[labels[0]], 1))
    classes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    more = len(summary.labels) > len(labels)
    classes.set(xlabel="Events", title=f"The {len(labels)} commonest classes" if more else "By class")
    _draw_hours(hours, summary, labels)
    for axes in (classes, hours):
        _name_rows(axes, labels)
    _draw_files(files, summary)
    return figure


def _draw_hours(axes: Axes, summary: Summary, labels: list[str]) -> None:
    """Rates and not counts, since a recorder seldom runs equally long in every hour."""
    tallies = collections.defaultdict[int, list[Tally]](list)
    for hour, tally in summary.hours.items():
        if hour is not None and tally.seconds:
            tallies[hour % 24 if summary.dated else hour].append(tally)
    rates = np.full((len(labels), 24 if summary.dated else max(tallies, default=0) + 1), np.nan)
    for hour, alike in tallies.items():
        counts = [sum(tally.counts[label] for tally in alike) for label in labels]
        rates[:, hour] = np.array(counts) * HOUR / sum(tally.seconds for tally in alike)
    extent = (0, rates.shape[1], len(labels) - 0.5, -0.5)
    top = np.nanmax(rates, initial=0) or 1
    image = axes.imshow(rates, "cividis", aspect="auto", interpolation="nearest", extent=extent, vmin=0, vmax=top)
    axes.figure.colorbar(image, ax=axes, label="Events an hour", location="bottom", aspect=30, pad=0.04)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 3, 6, 10]))
    name = "Hour of the day" if summary.dated else "Hours into the recording"
    axes.set(xlabel=name, title="By hour (white has no audio)" if np.isnan(rates).any() else "By hour")


def _draw_files(axes: Axes, summary: Summary) -> None:
    counts = [tally.counts.total() for _, tally in summary.files]
    top = 1.05 * max([*counts, 1])
    if _named(summary):
        axes.barh(range(len(counts)), counts)
        _name_rows(axes, [Path(search.path).name for search, _ in summary.files])
        axes.set(xlabel="Events", xlim=(0, top))
    else:  # The outline keeps a file in sight that is narrower than a pixel.
        axes.stairs(counts, np.arange(len(counts) + 1) + 0.5, fill=True, edgecolor="C0", linewidth=0.4)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.set(xlabel="File, in the table's order", ylabel="Events", xlim=(0.4, len(counts) + 0.6), ylim=(0, top))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.set_title("By file")


def _named(summary: Summary) -> bool:
    return len(summary.files) <= NAMED_FILES


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), map(short_label, names))
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
