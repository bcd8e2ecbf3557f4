"""Figures of sounds."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from tfjax.data.events import Event
from tfjax.data.spans import parts_within
from tfjax.features.centrist import centrist_image
from tfjax.features.fusion import Fusion, fuse, fused_windows
from tfjax.features.images import Feature, feature_image
from tfjax.reports.plotting.figures import MOST_LABELS, new_figure
from tfjax.reports.plotting.lanes import LANE_INCHES, draw_lanes, lane_rows
from tfjax.runtime.batching import bucketed
from tfjax.signal.framing import frame_count
from tfjax.signal.texture import jet
from tfjax.text import printable

RANGE_DB = 60
MOST_COLUMNS = 2000


def recording(
    samples: np.ndarray,
    fusion: Fusion,
    title: str,
    events: Sequence[Event] | None = None,
    *,
    marked: Sequence[Event] | None = None,
    start: float = 0.0,
) -> Figure:
    """A sound's images, with the `events` that were found and those `marked`, or else its regions of interest.

    The sound is the part of a recording from `start`, and the events' times are the recording's.
    """
    audio, length = bucketed(samples)
    images = [feature_image(audio, lengths=length, feature=feature) for feature in fusion.images]
    span = start, start + length / fusion.sample_rate
    lists = {
        name: [Event(*part, event.label) for event in some for part in parts_within(event[:2], [span])]
        for name, some in (("marked", marked), ("found", events))
        if some is not None
    }
    if lists:  # One above another, to give a long recording the whole width.
        rows = lane_rows(lists)
        height = LANE_INCHES * (len(rows) + 1)
        figure = new_figure(14, 3 * len(images) + 1 + height, title)
        lanes, *panels = figure.subplots(1 + len(images), sharex=True, height_ratios=[height] + [3] * len(images))
        draw_lanes(lanes, rows, lists)
    else:
        figure = new_figure(4.4 * len(images) + 1, 3.8, f"{title} (▼ regions of interest)")
        panels = list(figure.subplots(1, len(images), squeeze=False, sharex=True)[0])
        regions = jax.device_get(jax.jit(fuse, static_argnums=0)(fusion, images, np.int32(length)))

    for axes, feature, whole in zip(panels, fusion.images, images, strict=True):
        image = np.asarray(whole)[: frame_count(length, feature.hop)]
        merged = -(-len(image) // MOST_COLUMNS)  # By their maximum, so that a short event stays visible.
        image = np.maximum.reduceat(image, np.arange(0, len(image), merged))
        picture = _draw_image(axes, image, feature, start, merged * feature.hop / feature.sample_rate)
        axes.set(title=feature.name.upper(), xlabel="Time (s)")
        if lists:
            axes.set_xlim(span)
        else:
            centres, top = start + regions.seconds[regions.weights > 0], axes.get_xaxis_transform()
            axes.plot(centres, np.full(len(centres), 0.97), "v", c="cyan", transform=top, scalex=False, scaley=False)
        if len(found := lists.get("found", ())) <= MOST_LABELS:  # More outlines would hide the image.
            for event in found:
                axes.axvspan(event.start, event.end, facecolor="none", edgecolor="cyan", linewidth=0.8)
    figure.colorbar(picture, ax=panels, label="Level below the peak (dB)")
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


def colour_channels(samples: Any, sample_rate: int, title: str) -> Figure:
    """A sound's CENTRIST image, and its red, green and blue channels."""
    image = centrist_image(samples, sample_rate=sample_rate)
    figure = new_figure(14, 3.6, title)
    panels = figure.subplots(1, 4, sharey=True)
    extent = (0, len(samples) / sample_rate, 0.5, image.shape[1] + 0.5)
    for axes, name, values in zip(panels, ("Logarithm", "Red", "Green", "Blue"), [image, *jet(image)], strict=True):
        colours = "jet" if name == "Logarithm" else f"{name}s"
        axes.imshow(values.T, origin="lower", aspect="auto", extent=extent, cmap=colours, vmin=0, vmax=1)
        axes.set(title=name, xlabel="Time (s)")
    panels[0].set_ylabel("Gammatone band")
    return figure


def _draw_image(axes: Axes, image: np.ndarray, feature: Feature, start: float, step: float) -> AxesImage:
    """Draws in decibels below the peak. The bins are evenly spaced, and labelled with their frequencies."""
    relative = np.maximum(image / (image.max() or 1), 1e-12)
    decibels = (20 if feature.is_magnitude else 10) * np.log10(relative)
    extent = (start - step / 2, start + (len(image) - 0.5) * step, -0.5, image.shape[1] - 0.5)
    picture = axes.imshow(
        decibels.T, origin="lower", aspect="auto", extent=extent, cmap="magma", vmin=-RANGE_DB, vmax=0
    )
    ticks = np.linspace(0, image.shape[1] - 1, 6).round().astype(int)
    axes.set_yticks(ticks, [f"{frequency:.0f}" for frequency in feature.frequencies()[ticks]])
    axes.set_ylabel("Frequency (Hz)")
    axes.locator_params("x", nbins=5)
    axes.ticklabel_format(axis="x", useOffset=False)
    return picture
