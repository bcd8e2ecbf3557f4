"""Spans of time, as `(start, end)` in seconds."""

import bisect
import math
from collections.abc import Iterable, Sequence

from tfjax.data.recording import Span


def merged(spans: Iterable[Span]) -> list[Span]:
    """The same time as sorted spans that neither overlap nor touch.

    >>> merged([(4, 5), (0, 2), (1, 3)])
    [(0, 3), (4, 5)]
    """
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def parts_within(span: Span, spans: Sequence[Span]) -> list[Span]:
    """The parts of `span` that lie in `spans`, which are merged. A point in time may be such a part.

    >>> parts_within((1, 4), [(0, 2), (4, 5)]), parts_within((4, 4), [(0, 2), (4, 5)])
    ([(1, 2)], [(4, 4)])
    """
    start, end = span
    near = spans[bisect.bisect_left(spans, start, key=lambda s: s[1]) : bisect.bisect_right(spans, (end, math.inf))]
    parts = [(max(start, low), min(end, high)) for low, high in near]
    return [(low, high) for low, high in parts if low < high or start == end]
