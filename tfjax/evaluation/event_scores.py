"""Scores that compare found events with true ones."""

import collections
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tfjax.data.events import Event
from tfjax.errors import InputError, require_positive

COLLAR = 0.2
SEGMENT_SECONDS = 1.0


class EventScores(NamedTuple):
    """Counts, which add up over classes and recordings, and the scores that follow from them."""

    matched: int
    found: int
    true: int

    @classmethod
    def total(cls, scores: Iterable["EventScores"]) -> "EventScores":
        return cls(*map(sum, zip((0, 0, 0), *scores, strict=True)))

    @property
    def precision(self) -> float:
        return self.matched / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.matched / max(self.true, 1)

    @property
    def f1(self) -> float:
        return 2 * self.matched / max(self.found + self.true, 1)


def score_events(true: Sequence[Event], found: Sequence[Event], collar: float = COLLAR) -> EventScores:
    """Matches events one to one, where their labels agree and their onsets lie close.

    Args:
        true: The events that are there.
        found: The events that a detector gave.
        collar: The most that two onsets may differ, in seconds.

    >>> score_events([Event(1.0, 2.0, "dog")], [Event(1.1, 1.5, "dog"), Event(1.15, 2.0, "dog")]).precision
    0.5
    """
    return EventScores(len(match_events(true, found, collar)), len(found), len(true))


def match_events(true: Sequence[Event], found: Sequence[Event], collar: float = COLLAR) -> list[tuple[int, int]]:
    """As many pairs as there can be, each of an index into `true` and one into `found`.

    Every collar is as wide as the others, so it is never wrong to pair the earliest two events that fit.
    """
    require_collar(collar)
    waiting = collections.defaultdict(list)  # Each label's found events, with the earliest last.
    for start, index in sorted(((event.start, index) for index, event in enumerate(found)), reverse=True):
        waiting[found[index].label].append((start, index))
    pairs = []
    for start, index in sorted((event.start, index) for index, event in enumerate(true)):
        candidates = waiting[true[index].label]
        while candidates and start - candidates[-1][0] > collar:
            candidates.pop()
        if candidates and candidates[-1][0] - start <= collar:
            pairs.append((index, candidates.pop()[1]))
    return pairs


def score_segments(true: Sequence[Event], found: Sequence[Event], seconds: float = SEGMENT_SECONDS) -> EventScores:
    """Cuts time into segments, and compares the classes that sound in each.

    Args:
        true: The events that are there. Their ends must be finite.
        found: The events that a detector gave.
        seconds: The length of a segment.

    >>> score_segments([Event(0.5, 2.5, "dog")], [Event(1.2, 1.4, "dog")])
    EventScores(matched=1, found=1, true=3)
    """
    require_positive(seconds=seconds)
    true_cells, found_cells = _cells(true, seconds), _cells(found, seconds)
    return EventScores(len(true_cells & found_cells), len(found_cells), len(true_cells))


def by_label(true: Sequence[Event], found: Sequence[Event]) -> dict[str, tuple[list[Event], list[Event]]]:
    """Each class's true events, and its found ones."""
    groups: dict[str, tuple[list[Event], list[Event]]] = collections.defaultdict(lambda: ([], []))
    for side, events in enumerate((true, found)):
        for event in events:
            groups[event.label][side].append(event)
    return groups


def require_collar(collar: float) -> None:
    if not collar >= 0:
        raise InputError(f"collar={collar!r} must be at least 0 seconds")


def _cells(events: Sequence[Event], seconds: float) -> set[tuple[str, int]]:
    """Each label with each segment in which it sounds. An event at a point in time sounds in one."""
    cells: set[tuple[str, int]] = set()
    for event in events:
        if event.end == math.inf:
            raise InputError(f"{event} has no end, so its segments cannot be counted")
        first = math.floor(event.start / seconds)
        cells.update((event.label, index) for index in range(first, max(math.ceil(event.end / seconds), first + 1)))
    return cells
