"""The figure of a detector's precision against its recall."""

import math
from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tfjax.evaluation.event_evaluation import EventEvaluation
from tfjax.evaluation.event_scores import EventScores
from tfjax.reports.plotting.figures import new_figure, short_label

NAMED_CLASSES = 10  # Those with the most events get a colour each, and the others are grey.
NAMED_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)


def precision_recall(evaluation: EventEvaluation, title: str) -> Figure:
    """A curve for all classes together and one for each, with a dot where the detector was scored."""
    figure = new_figure(8, 5.4, f"{title}: event F1 {evaluation.event_f1:.3f}, collar {evaluation.collar:g} s")
    axes = figure.subplots()
    totals = {threshold: EventScores.total(scores.values()) for threshold, scores in evaluation.curve.items()}
    scored = EventScores.total(evaluation.events.values())
    legend = [(_curve(axes, totals.values(), scored, color="black", linewidth=2.2, zorder=4), "all classes")]
    marked = sorted((item for item in evaluation.events.items() if item[1].true), key=lambda item: -item[1].true)
    for rank, (label, scored) in enumerate(marked):
        style = {"color": f"C{rank}", "zorder": 3} if rank < NAMED_CLASSES else {"color": "0.8"}
        line = _curve(axes, (scores[label] for scores in evaluation.curve.values()), scored, linewidth=1, **style)
        if rank <= NAMED_CLASSES:
            legend.append((line, short_label(label) if rank < NAMED_CLASSES else "other classes"))
    _name_thresholds(axes, totals)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(-0.02, 1.04), ylim=(-0.02, 1.06))
    axes.set_title("Numbers are thresholds. Dots are the reported scores.", fontsize=9)
    axes.grid(alpha=0.3)
    for text in figure.legend(*zip(*legend, strict=True), loc="outside right center").get_texts():
        text.set_parse_math(False)
    return figure


def _curve(axes: Axes, points: Iterable[EventScores], scored: EventScores, **style: Any) -> Line2D:
    """Where nothing is found there is no precision, and so no point."""
    if scored.found:
        axes.plot(scored.recall, scored.precision, "o", markersize=3 + 2 * style["linewidth"], **style)
    kept = [point for point in points if point.found]
    return axes.plot([point.recall for point in kept], [point.precision for point in kept], **style)[0]


def _name_thresholds(axes: Axes, totals: dict[float, EventScores]) -> None:
    """A number that would cover the one before it is left out."""
    last = None
    for threshold in NAMED_THRESHOLDS:
        place = totals[threshold].recall, totals[threshold].precision
        if totals[threshold].found and not (last and math.dist(last, place) < 0.05):
            axes.plot(*place, "k+", zorder=5)
            axes.annotate(f"{threshold:g}", place, (4, 4), textcoords="offset points", fontsize=8, zorder=5)
            last = place
