"""The figure of a recording."""

from collections.abc import Sequence

import jax
import numpy as np
from matplotlib.figure import Figure

from tfjax.data.events import Event
from tfjax.data.spans import parts_within
from tfjax.features.fusion import Fusion, fuse
from tfjax.features.images import feature_image
from tfjax.reports.plotting.figures import COLUMN, new_figure, print_style
from tfjax.reports.plotting.images import add_level_key, draw_image, mark_regions
from tfjax.reports.plotting.lanes import LANE_INCHES, draw_lanes, lane_rows
from tfjax.runtime.batching import bucketed
from tfjax.signal.framing import frame_count

IMAGE_INCHES = 1.15
MOST_OUTLINES = 120  # More would hide the image.


@print_style()
def recording(
    samples: np.ndarray,
    fusion: Fusion,
    title: str,
    events: Sequence[Event] | None = None,
    *,
    marked: Sequence[Event] | None = None,
    start: float = 0.0,
    width: float = COLUMN,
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
    heights = [IMAGE_INCHES * (width / COLUMN) ** 0.5] * len(images)
    if lists:
        rows = lane_rows(lists)
        heights.insert(0, LANE_INCHES * max(len(rows), 1))
        figure = new_figure(sum(heights) + 0.65, title, width)
        lanes, *panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
        draw_lanes(lanes, rows, lists)
    else:
        figure = new_figure(sum(heights) + 0.4, f"{title} (▽ regions of interest)", width)
        panels = list(figure.subplots(len(heights), squeeze=False, sharex=True)[:, 0])
        regions = jax.device_get(jax.jit(fuse, static_argnums=0)(fusion, images, np.int32(length)))

    for axes, feature, image in zip(panels, fusion.images, images, strict=True):
        picture = draw_image(axes, np.asarray(image)[: frame_count(length, feature.hop)], feature, start)
        axes.set_ylabel(f"{feature.name.upper()} (Hz)")
        if lists:
            axes.set_xlim(span)
        else:
            mark_regions(axes, start + regions.seconds[regions.weights > 0])
        if len(found := lists.get("found", ())) <= MOST_OUTLINES:
            for event in found:
                axes.axvspan(event.start, event.end, facecolor="none", edgecolor="cyan")
    panels[-1].set_xlabel("Time (s)")
    add_level_key(figure, picture, panels)
    return figure
