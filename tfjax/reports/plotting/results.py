"""Figures of what an evaluation found."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from tfjax.evaluation.scores import Outcomes
from tfjax.reports.plotting.figures import MOST_LABELS, new_figure, short_label
from tfjax.text import printable


def accuracy_curves(curves: Mapping[str, Mapping[str, float]], title: str, dashed: Sequence[str] = ()) -> Figure:
    """Accuracy against SNR, a line for each system."""
    figure = new_figure(7, 4.4, title)
    axes = figure.subplots()
    lines = [
        axes.plot(list(curve), list(curve.values()), "o--" if name in dashed else "o-", markersize=4)[0]
        for name, curve in curves.items()
    ]
    axes.set(xlabel="SNR (dB)", ylabel="Accuracy (%)", ylim=(0, 102))
    axes.grid(alpha=0.3)
    for text in axes.legend(lines, map(printable, curves), loc="lower left").get_texts():
        text.set_parse_math(False)
    return figure


def confusion_matrices(panels: Mapping[str, Outcomes], title: str) -> Figure:
    """A matrix for each panel, with rows that sum to 1. It grows with the classes, to keep their names legible."""
    matrices = {name: outcomes.confusion() for name, outcomes in panels.items()}
    side = 4 + 0.12 * min(max(len(labels) for labels, _ in matrices.values()), MOST_LABELS)
    figure = new_figure(side * len(panels) + 1, side, title)
    row = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (name, (labels, counts)) in zip(row, matrices.items(), strict=True):
        shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
        picture = axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1))
        if len(labels) <= MOST_LABELS:
            names = [short_label(label) for label in labels]
            axes.set_xticks(range(len(names)), names, rotation=90, fontsize=8, parse_math=False)
            axes.set_yticks(range(len(names)), names, fontsize=8, parse_math=False)
        axes.set(xlabel="Predicted label", ylabel="True label")
        axes.set_title(f"{printable(name)}: {panels[name].accuracy:.1f}% correct", parse_math=False)
    figure.colorbar(picture, ax=row, shrink=0.6, label="Share of the true label's clips")
    return figure


def snr_estimates(estimates: Mapping[str, Mapping[str, np.ndarray]], title: str) -> Figure:
    """For each method, every clip's estimated SNR against the true one."""
    figure = new_figure(5.5 * len(estimates), 4.4, title)
    panels = figure.subplots(1, len(estimates), sharey=True, squeeze=False)[0]
    for axes, (method, levels) in zip(panels, estimates.items(), strict=True):
        for place, (name, values) in enumerate(levels.items()):
            axes.scatter(place + np.linspace(-0.4, 0.4, len(values)), values, s=3, alpha=0.5)
            if name != "clean":
                axes.hlines(float(name), place - 0.45, place + 0.45, color="black", linewidth=1)
        axes.set_xticks(range(len(levels)), list(levels))
        axes.set(title=f"Noise taken from the {method} 60 ms", xlabel="True SNR (dB), with the clips in order")
    panels[0].set_ylabel("Estimated SNR (dB)")
    return figure
