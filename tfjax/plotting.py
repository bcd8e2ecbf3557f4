"""Figures. Each function returns a Matplotlib figure, and none touches pyplot's global state."""

from collections.abc import Mapping, Sequence
from pathlib import Path


import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from tfjax.errors import InputError
from tfjax.evaluation.scores import Outcomes
from tfjax.files import atomically
from tfjax.text import printable

MOST_LABELS = 120  # Past this, a confusion matrix's labels cannot be read, and are left out.


def require_image_format(path: Path) -> None:
    formats = ("png", "pdf", "svg", "jpg", "jpeg")
    if path.suffix[1:].lower() not in formats:
        raise InputError(f"{printable(path)}: the name must end in one of .{', .'.join(formats)}")


def save_figure(figure: Figure, path: Path) -> None:
    with atomically(path) as partial:
        figure.savefig(partial, dpi=120)


def new_figure(width: float, height: float, title: str) -> Figure:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(printable(title), parse_math=False)
    return figure


def accuracy_curves(
    curves: Mapping[str, Mapping[str, float]], title: str, dashed: Sequence[str] = ()
) -> Figure:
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
            names = [printable(label if len(label) <= 30 else f"{label[:29]}…") for label in labels]
            axes.set_xticks(range(len(names)), names, rotation=90, fontsize=8, parse_math=False)
            axes.set_yticks(range(len(names)), names, fontsize=8, parse_math=False)
        axes.set(xlabel="Predicted label", ylabel="True label")
        axes.set_title(f"{printable(name)}: {panels[name].accuracy:.1f}% correct", parse_math=False)
    figure.colorbar(picture, ax=row, shrink=0.6, label="Share of the true label's clips")
    return figure
