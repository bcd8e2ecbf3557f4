import math

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from tfjax import Event, InputError, score_events, score_segments


def random_events(rng, count, seconds=12):
    """Crowded, and on a grid, so that many onsets lie exactly a collar apart and many ends on a segment's edge."""
    starts, lengths = rng.integers(0, 20 * seconds, count) / 20, rng.integers(1, 30, count) / 20
    return [Event(s, s + d, str(label)) for s, d, label in zip(starts, lengths, rng.integers(0, 3, count), strict=True)]


def cases(count):
    rng = np.random.default_rng(0)
    return [(random_events(rng, rng.integers(1, 60)), random_events(rng, rng.integers(1, 60))) for _ in range(count)]


@pytest.mark.parametrize("collar", [0, 0.2, 1])
def test_as_many_events_match_as_in_the_best_assignment(collar):
    for true, found in cases(60):
        near = np.array([[t.label == f.label and abs(t.start - f.start) <= collar for f in found] for t in true])
        best = near[linear_sum_assignment(near, maximize=True)].sum()
        assert score_events(true, found, collar) == (best, len(found), len(true))


def test_segments_are_those_that_an_event_overlaps():
    def sounds(events):
        return np.array([any(e.label == c and e.start < s + 1 and e.end > s for e in events) for c, s in cells])

    cells = [(label, second) for label in "012" for second in range(14)]
    for true, found in cases(30):
        expected = (sounds(true) & sounds(found)).sum(), sounds(found).sum(), sounds(true).sum()
        assert score_segments(true, found) == expected


def test_a_point_sounds_in_one_segment():
    assert score_segments([Event(2, 2, "a"), Event(4.5, 4.5, "a")], [Event(2.1, 2.2, "a")]) == (1, 1, 2)


def test_a_hundred_thousand_events_match():
    true = [Event(index / 10, index / 10, "a") for index in range(100_000)]
    assert score_events(true, [event._replace(start=event.start + 0.15) for event in true]).f1 == 1


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="collar=-1"):
        score_events([], [], -1)
    with pytest.raises(InputError, match="has no end"):
        score_segments([Event(0, math.inf, "a")], [])
