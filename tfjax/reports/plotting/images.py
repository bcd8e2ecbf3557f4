"""Time-frequency images, and the regions of interest on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from tfjax.features.images import Feature

RANGE_DB = 60
MARGIN_INCHES = 2.1  # The most that labels and a key take of a figure's width.
COLOUR_MAP = "magma"  # Its lightness only rises, so it reads the same in grey.


def draw_image(axes: Axes, image: np.ndarray, feature: Feature, start: float) -> AxesImage:
    """Draws in decibels below the peak. The bins are evenly spaced, and labelled with their frequencies."""
    step, frames = feature.hop / feature.sample_rate, len(image)
    assert isinstance(axes.figure, Figure)
    pixels = int(axes.figure.dpi * (axes.figure.get_figwidth() - MARGIN_INCHES))
    merged = -(-frames // pixels)
    image = np.maximum.reduceat(image, np.arange(0, frames, merged))  # The maximum keeps a short event visible.
    relative = np.maximum(image / (image.max() or 1), 1e-12)
    decibels = (20 if feature.is_magnitude else 10) * np.log10(relative)
    extent = (start - step / 2, start + (len(image) * merged - 0.5) * step, -0.5, image.shape[1] - 0.5)
    picture = axes.imshow(decibels.T, COLOUR_MAP, origin="lower", aspect="auto", extent=extent, vmin=-RANGE_DB, vmax=0)
    axes.set_xlim(start - step / 2, start + (frames - 0.5) * step)
    ticks = np.linspace(0, image.shape[1] - 1, 4).round().astype(int)
    axes.set_yticks(ticks, [f"{frequency:.0f}" for frequency in feature.frequencies()[ticks]])
    axes.locator_params("x", nbins=5)
    axes.ticklabel_format(axis="x", useOffset=False)
    return picture


def draw_window(axes: Axes, window: np.ndarray, feature: Feature) -> AxesImage:
    """A window, with its centre at the time 0."""
    picture = draw_image(axes, window, feature, -(len(window) // 2) * feature.hop / feature.sample_rate)
    axes.locator_params("x", nbins=3)
    return picture


def mark_regions(axes: Axes, seconds: np.ndarray) -> None:
    top = axes.get_xaxis_transform()
    style: dict[str, Any] = {"color": "white", "markeredgecolor": "black", "markeredgewidth": 0.4, "markersize": 4.5}
    axes.plot(seconds, np.full(len(seconds), 0.96), "v", transform=top, scalex=False, scaley=False, **style)


def add_level_key(figure: Figure, picture: AxesImage, panels: Sequence[Axes]) -> None:
    figure.colorbar(picture, ax=panels, aspect=35, pad=0.02, label="Below the peak (dB)")
