"""The papers' own figures of what their front ends make of a sound."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tfjax.features.centrist import centrist_image
from tfjax.features.fusion import Fusion, fused_windows
from tfjax.features.images import feature_image
from tfjax.reports.plotting.figures import new_figure, print_style, short_label
from tfjax.reports.plotting.images import COLOUR_MAP, add_level_key, draw_image, draw_window, mark_regions
from tfjax.runtime.batching import bucketed
from tfjax.signal.framing import frame_count
from tfjax.signal.texture import jet


@print_style()
def windows(sounds: Mapping[str, np.ndarray], fusion: Fusion, title: str) -> Figure:
    """The fusion paper's Fig. 2: what the network sees of each sound's strongest region, a row for each feature."""
    figure = new_figure(0.4 + 1.15 * len(fusion.features), title)
    grid = figure.subplots(len(fusion.features), len(sounds), squeeze=False, sharey="row")
    for column, (name, samples) in zip(grid.T, sounds.items(), strict=True):
        audio, length = bucketed(samples)
        channels = np.asarray(fused_windows(audio, lengths=length, fusion=fusion).images)[0]
        for axes, feature, window in zip(column, fusion.images, np.moveaxis(channels, -1, 0), strict=True):
            picture = draw_window(axes, window, feature)
        column[0].set_title(short_label(name, 2.1 / len(sounds)))
    for axes, feature in zip(grid[:, 0], fusion.images, strict=True):
        axes.set_ylabel(f"{feature.name.upper()} (Hz)")
    figure.supxlabel("Time from the peak (s)")
    add_level_key(figure, picture, list(grid.flat))
    return figure


@print_style()
def regions(samples: np.ndarray, fusion: Fusion, title: str) -> Figure:
    """The fusion paper's Fig. 3: a sound's regions of interest, and the strongest one's window, pooled and cropped."""
    (audio, length), figure = bucketed(samples), new_figure(3.6, title)
    panels = figure.subplot_mosaic([["image", "image"], ["votes", "votes"], ["pool", "crop"]], height_ratios=(5, 2, 4))
    pooling, cropping = (dataclasses.replace(fusion, window=kind) for kind in ("pool", "crop"))
    pooled, cropped = (fused_windows(audio, lengths=length, fusion=system) for system in (pooling, cropping))
    feature, weights = dataclasses.replace(pooling.images[0], bins=None), np.asarray(pooled.weights)
    seconds, reach = np.asarray(pooled.seconds)[weights > 0], fusion.frames / 2 * feature.hop / feature.sample_rate

    image = np.asarray(feature_image(audio, lengths=length, feature=feature))[: frame_count(length, feature.hop)]
    picture = draw_image(panels["image"], image, feature, 0)
    mark_regions(panels["image"], seconds)
    panels["image"].axvspan(seconds[0] - reach, seconds[0] + reach, fill=False, edgecolor="white", linestyle="--")
    panels["image"].set(title="Regions (▽), and the strongest one's window", ylabel=f"{feature.name.upper()} (Hz)")
    panels["image"].tick_params(labelbottom=False)
    panels["votes"].vlines(seconds, 0, weights[weights > 0], color="black")
    panels["votes"].sharex(panels["image"])
    panels["votes"].set(xlabel="Time (s)", ylabel="Share of\nthe vote", ylim=(0, None))

    for kind, name, found in (("pool", "Pooled", pooled), ("crop", "Cropped", cropped)):
        draw_window(panels[kind], np.asarray(found.images)[0, ..., 0], pooling.images[0])
        panels[kind].set(title=name, xlabel="From the peak (s)")
    panels["pool"].set_ylabel("Frequency (Hz)")
    panels["crop"].set(yticks=[], ylabel=f"{fusion.bins} of {image.shape[1]} bins")
    add_level_key(figure, picture, list(panels.values()))
    return figure


@print_style()
def colour_channels(samples: Any, sample_rate: int, title: str) -> Figure:
    """The CENTRIST paper's Fig. 1: a sound's image, and its red, green and blue channels, each from 0 to 1."""
    image = centrist_image(samples, sample_rate=sample_rate)
    figure = new_figure(2.7, title)
    grid = figure.subplots(2, 2, sharex=True, sharey=True)
    extent = (0, len(samples) / sample_rate, 0.5, image.shape[1] + 0.5)
    for axes, name, values in zip(grid.flat, ("Logarithm", "Red", "Green", "Blue"), [image, *jet(image)], strict=True):
        picture = axes.imshow(values.T, COLOUR_MAP, origin="lower", aspect="auto", extent=extent, vmin=0, vmax=1)
        axes.set(title=name, xlabel="Time (s)", ylabel="Gammatone band")
        axes.label_outer()
    figure.colorbar(picture, ax=grid, aspect=35, pad=0.02)
    return figure
