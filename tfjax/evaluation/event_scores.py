"""Scores that compare found events with true ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from tfjax.data.events import Event

COLLAR = 0.2


class EventScores(NamedTuple):
    """Counts, which add up over scenes, and the scores that follow from them."""

    matched: int
    found: int
    true: int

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
    near = np.array([[t.label == f.label and abs(t.start - f.start) <= collar for f in found] for t in true], bool)
    matched = np.count_nonzero(maximum_bipartite_matching(csr_array(near)) >= 0) if near.any() else 0
    return EventScores(int(matched), len(found), len(true))
