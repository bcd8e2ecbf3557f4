"""Figures. Each function returns a Matplotlib figure, and none touches pyplot's global state."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from tfjax.errors import InputError
from tfjax.evaluation.scores import Outcomes
from tfjax.features.fusion import Fusion, fused_windows
from tfjax.features.images import Feature
from tfjax.files import atomically
from tfjax.text import printable

RANGE_DB = 60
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


def windows(sounds: Mapping[str, Any], fusion: Fusion, title: str) -> Figure:
    """What the network sees of each sound's strongest region, a row for each feature."""
    figure = new_figure(4.2 * len(sounds) + 1, 2.8 * len(fusion.features), title)
    grid = figure.subplots(len(fusion.features), len(sounds), squeeze=False)
    for column, (name, samples) in zip(grid.T, sounds.items(), strict=True):
        channels = np.asarray(fused_windows(samples, fusion=fusion).images[0])
        for axes, feature, image in zip(column, fusion.images, np.moveaxis(channels, -1, 0), strict=True):
            step = feature.hop / feature.sample_rate
            picture = _draw_image(axes, image, feature, -(len(image) // 2) * step, step)
            axes.set_title(f"{feature.name.upper()}: {printable(name)}", parse_math=False)
            axes.set_xlabel("Time from the peak (s)")
    figure.colorbar(picture, ax=grid, shrink=0.6, label="Level below the peak (dB)")
    return figure


def _draw_image(axes: Axes, image: np.ndarray, feature: Feature, start: float, step: float) -> AxesImage:
    """Draws in decibels below the peak. The bins are evenly spaced, and labelled with their frequencies."""
    relative = np.maximum(image / (image.max() or 1), 1e-12)
    decibels = (10 if feature.name == "cif" else 20) * np.log10(relative)
    extent = (start - step / 2, start + (len(image) - 0.5) * step, -0.5, image.shape[1] - 0.5)
    picture = axes.imshow(
        decibels.T, origin="lower", aspect="auto", extent=extent, cmap="magma", vmin=-RANGE_DB, vmax=0
    )
    ticks = np.linspace(0, image.shape[1] - 1, 6).round().astype(int)
    axes.set_yticks(ticks, [f"{frequency:.0f}" for frequency in feature.frequencies()[ticks]])
    axes.set_ylabel("Frequency (Hz)")
    return picture
