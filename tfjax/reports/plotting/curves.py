"""Figures with a place for each SNR."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter

from tfjax.evaluation.scores import Evaluation
from tfjax.reports.plotting.figures import COLOURS, DASHES, add_legend, line_style, new_figure, print_style
from tfjax.reports.plotting.intervals import Interval, over_seeds, whiskers


@print_style()
def accuracy_curves(
    systems: Mapping[str, Sequence[Evaluation]], title: str, published: Mapping[str, Mapping[str, float]] | None = None
) -> Figure:
    """Accuracy against SNR, a line for each system, from an evaluation for each seed. Published lines are grey."""
    figure = new_figure(2.3 if len(systems) < 8 else 2.9, title)
    axes, seeds = figure.subplots(), max(map(len, systems.values()))
    conditions = list(dict.fromkeys(name for trials in systems.values() for name in trials[0].conditions))
    shifts = (np.arange(len(systems)) - (len(systems) - 1) / 2) * min(0.05, 0.3 / len(systems))  # To part the bars.
    legend = []
    for index, (name, trials) in enumerate(systems.items()):
        places, style = shifts[index] + [conditions.index(c) for c in trials[0].conditions], line_style(index)
        points = [_accuracy(trials, condition) for condition in trials[0].conditions]
        means = [point.mean for point in points]
        axes.errorbar(places, means, whiskers(points), fmt="none", color=style["color"], elinewidth=0.6, capsize=1.2)
        legend.append((axes.plot(places, means, **style)[0], name))
    for index, (name, row) in enumerate((published or {}).items()):
        values = [row.get(condition, np.nan) for condition in conditions]
        [line] = axes.plot(values, color="0.7", linewidth=2.2, linestyle=DASHES[index % len(DASHES)], zorder=1.5)
        legend.append((line, f"{name}, published"))
    axes.set_xticks(range(len(conditions)), [Formatter.fix_minus(name) for name in conditions])
    lowest = min(axes.get_ylim()[0], 95)
    axes.set(xlabel="SNR (dB)", ylabel="Accuracy (%)", ylim=(lowest, 100 + 0.03 * (100 - lowest)))
    axes.set_title(f"Bars are 95% intervals over {f'{seeds} seeds' if seeds > 1 else 'the test clips'}")
    axes.grid()
    if len(legend) > 1:
        add_legend(figure, legend)
    return figure


def _accuracy(trials: Sequence[Evaluation], condition: str) -> Interval:
    outcomes = [trial.conditions[condition] for trial in trials]
    if len(outcomes) == 1:
        return Interval(outcomes[0].accuracy, *outcomes[0].interval)
    return over_seeds([seed.accuracy for seed in outcomes])


@print_style()
def snr_estimates(estimates: Mapping[str, Mapping[str, np.ndarray]], title: str) -> Figure:
    """For each method, every clip's estimated SNR against the true one."""
    figure = new_figure(0.3 + 1.6 * len(estimates), title)
    panels = figure.subplots(len(estimates), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, (method, levels) in zip(panels, estimates.items(), strict=True):
        for place, (name, values) in enumerate(levels.items()):
            places = place + np.linspace(-0.4, 0.4, len(values))
            axes.scatter(places, values, s=2, color=COLOURS[2], alpha=0.5, linewidths=0, rasterized=True)
            if name != "clean":
                axes.hlines(float(name), place - 0.47, place + 0.47, color="black", linewidth=0.8)
        axes.set_xticks(range(len(levels)), list(levels))
        axes.set(title=f"Noise taken from the {method} 60 ms", ylabel="Estimated SNR (dB)")
    panels[-1].set_xlabel("True SNR (dB), with the clips in order")
    return figure
