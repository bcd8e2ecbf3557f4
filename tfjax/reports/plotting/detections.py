"""The figure of a detector's precision against its recall."""

import math
from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tfjax.evaluation.event_evaluation import EventEvaluation
from tfjax.evaluation.event_scores import EventScores
from tfjax.reports.plotting.figures import add_legend, line_style, new_figure, print_style, short_label

NAMED_CLASSES = 6  # Those with the most events get a style each, and the others are grey.
NAMED_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)
BACKING = {"facecolor": "white", "linewidth": 0, "pad": 0.5, "alpha": 0.85}


@print_style()
def precision_recall(evaluation: EventEvaluation, title: str) -> Figure:
    """A curve for all classes together and one for each, with a marker where the detector was scored."""
    figure = new_figure(2.9, f"{title}: event F1 {evaluation.event_f1:.3f}, collar {evaluation.collar:g} s")
    axes = figure.subplots()
    totals = {threshold: EventScores.total(scores.values()) for threshold, scores in evaluation.curve.items()}
    scored = EventScores.total(evaluation.events.values())
    legend = [
        (_curve(axes, totals.values(), scored, **line_style(0), linewidth=1.8, markersize=6, zorder=4), "all classes")
    ]
    marked = sorted((item for item in evaluation.events.items() if item[1].true), key=lambda item: -item[1].true)
    for rank, (label, scored) in enumerate(marked):
        style = line_style(rank + 1) | {"zorder": 3} if rank < NAMED_CLASSES else {"color": "0.8", "marker": "."}
        line = _curve(axes, (scores[label] for scores in evaluation.curve.values()), scored, linewidth=0.8, **style)
        if rank <= NAMED_CLASSES:
            legend.append((line, short_label(label) if rank < NAMED_CLASSES else "other classes"))
    _name_thresholds(axes, totals)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(-0.02, 1.1), ylim=(-0.02, 1.09))
    axes.set_title("Numbers are thresholds. Markers are the scores.")
    axes.grid()
    add_legend(figure, legend)
    return figure


def _curve(axes: Axes, points: Iterable[EventScores], scored: EventScores, **style: Any) -> Line2D:
    """Where nothing is found there is no precision, and so no point."""
    if scored.found:
        axes.plot(scored.recall, scored.precision, **style)
    kept = [point for point in points if point.found]
    return axes.plot([point.recall for point in kept], [point.precision for point in kept], markevery=[], **style)[0]


def _name_thresholds(axes: Axes, totals: dict[float, EventScores]) -> None:
    """A number that would cover the one before it is left out."""
    last = None
    for threshold in NAMED_THRESHOLDS:
        place = totals[threshold].recall, totals[threshold].precision
        if totals[threshold].found and not (last and math.dist(last, place) < 0.09):
            axes.plot(*place, "k+", zorder=5)
            axes.annotate(f"{threshold:g}", place, (3, 3), textcoords="offset points", bbox=BACKING, zorder=5)
            last = place
