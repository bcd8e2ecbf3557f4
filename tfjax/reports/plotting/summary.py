"""The figure of what was found in an archive."""

import collections
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tfjax.reports.plotting.figures import new_figure, short_label
from tfjax.reports.summary import HOUR, Summary, Tally

MOST_CLASSES = 20
NAMED_FILES = 12


def summary_figure(summary: Summary) -> Figure:
    """The commonest classes' counts, their rates through the day, and each file's count."""
    labels, total = summary.labels[:MOST_CLASSES], summary.total
    height = 1.6 + 0.2 * len(labels)
    title = f"Events: {total.counts.total():,}    Files: {len(summary.files):,}    Hours: {total.seconds / HOUR:,.2f}"
    figure = new_figure(11, height + 3, title)
    grid = figure.add_gridspec(2, height_ratios=(height, 2.7))
    above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    classes, hours = above.subplots(1, 2, sharey=True, width_ratios=(1, 2.4))
    classes.bar_label(classes.barh(range(len(labels)), [total.counts[label] for label in labels]), padding=2)
    classes.set_yticks(range(len(labels)), map(short_label, labels), parse_math=False)
    classes.set_xlim(0, 1.25 * max(total.counts[labels[0]], 1))
    classes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    more = len(summary.labels) > len(labels)
    classes.set(xlabel="Events", title=f"The {len(labels)} commonest classes" if more else "By class")
    _draw_hours(hours, summary, labels)
    _draw_files(below.subplots(), summary)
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
    image = axes.imshow(rates, "viridis", aspect="auto", interpolation="nearest", extent=extent, vmin=0, vmax=top)
    axes.figure.colorbar(image, ax=axes, label="Events an hour", pad=0.02)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, steps=[1, 2, 3, 6, 10]))
    name = "Hour of the day" if summary.dated else "Hours into the recording"
    axes.set(xlabel=name, title="By hour (white has no audio)" if np.isnan(rates).any() else "By hour")


def _draw_files(axes: Axes, summary: Summary) -> None:
    counts = [tally.counts.total() for _, tally in summary.files]
    places = np.arange(1, len(counts) + 1)
    if len(counts) <= NAMED_FILES:
        names = [short_label(Path(search.path).name) for search, _ in summary.files]
        axes.bar(places, counts)
        axes.set_xticks(places, names, rotation=20, ha="right", parse_math=False)
    else:  # The outline keeps a file in sight that is narrower than a pixel.
        axes.stairs(counts, np.arange(len(counts) + 1) + 0.5, fill=True, edgecolor="C0", linewidth=0.6)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel("File, in the table's order")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set(ylabel="Events", title="By file", xlim=(0.4, len(counts) + 0.6), ylim=(0, 1.05 * max([*counts, 1])))
