"""Events on a time axis: a lane for each label, with the marked ones above those that were found."""

import collections
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from tfjax.data.events import Event
from tfjax.reports.plotting.figures import short_label

LANE_INCHES = 0.18
MOST_LANES = 30
OTHERS = "(others)"
COLOURS = {"marked": "#e69f00", "found": "#00456b"}  # Light and dark, to differ in grey.

Lists = Mapping[str, Sequence[Event]]  # By the keys of COLOURS.


def lane_rows(lists: Lists) -> list[str]:
    """The labels that get a lane. Where there are too many, the rarest share the last."""
    counts = collections.Counter(event.label for events in lists.values() for event in events)
    if len(counts) <= MOST_LANES:
        return sorted(counts)
    return [*sorted(label for label, _ in counts.most_common(MOST_LANES - 1)), OTHERS]


def draw_lanes(axes: Axes, rows: Sequence[str], lists: Lists) -> None:
    height = 0.8 / len(lists)
    for place, (name, events) in enumerate(lists.items()):
        tops = [(rows.index(e.label) if e.label in rows else len(rows) - 1) - 0.4 + place * height for e in events]
        boxes = [
            [(e.start, top), (e.end, top), (e.end, top + height), (e.start, top + height)]
            for e, top in zip(events, tops, strict=True)
        ]
        # The edge keeps a short event visible, and the paler face parts events that touch.
        bars = PolyCollection(boxes, facecolor=(COLOURS[name], 0.5), edgecolor=COLOURS[name], label=name)
        axes.add_collection(bars, autolim=False)
    axes.set_yticks(range(len(rows)), map(short_label, rows))
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
