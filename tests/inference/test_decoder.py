import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfjax import Decoding, Event, EventRules
from tfjax.inference import decoder


def frames(*tracks):
    """A digit is a score in eighths, and a letter the score 1 with an onset. There is a track for each label."""
    scores = [[1 if c.isalpha() else 0 if c == "." else int(c) / 8 for c in track] for track in tracks]
    return np.float32([scores, [[c.isalpha() for c in track] for track in tracks]]).transpose(2, 0, 1)


def decoded(*tracks, threshold=None, rules=({},), **settings):
    decoding = Decoding([EventRules(**rule) for rule in rules], peak_frames=1, lead_seconds=2, **settings)
    return list(decoder.decode([frames(*tracks)], tuple("ab"[: len(tracks)]), 1, decoding, threshold))


def test_events_overlap_and_come_in_the_order_in_which_they_end():
    assert decoded("x8888888..", "..x88.....") == [Event(2, 5, "b"), Event(0, 8, "a")]


def test_an_onset_parts_events_that_touch_unless_it_comes_too_soon():
    assert decoded("x88x8x88..") == [Event(0, 3, "a"), Event(3, 5, "a"), Event(5, 8, "a")]
    assert decoded("x88x8x88..", rules=[{"spacing": 3}]) == [Event(0, 3, "a"), Event(3, 8, "a")]


def test_an_event_starts_at_its_onset_and_not_where_its_score_rises():
    assert decoded(".8x88..") == [Event(2, 5, "a")]


def test_a_pause_is_bridged_and_a_fragment_is_dropped():
    assert decoded("88..88...8..", rules=[{"longest_pause": 2, "shortest": 2}]) == [Event(0, 6, "a")]


def test_a_threshold_keeps_or_drops_an_event_and_never_moves_it():
    tracks, rules = ("2884422.", "2884422."), [{"threshold": 0.5}, {"threshold": 0.6}]
    whole = pytest.approx(30 / 56)
    assert decoded(*tracks, rules=rules) == [Event(0, 7, "a", whole)]
    assert decoded(*tracks, rules=rules, threshold=0.3) == [Event(0, 7, "a", whole), Event(0, 7, "b", whole)]


def test_with_an_onset_weight_a_sound_that_never_starts_is_no_event():
    assert decoded("88..888..x88.", onset_weight=0.4) == [Event(0, 2, "a"), Event(9, 12, "a")]


def test_one_label_at_a_time_gives_the_likelier_for_the_whole_event():
    assert decoded("x5522.", ".3366.", exclusive=True) == [Event(0, 5, "a", pytest.approx(22 / 40))]


def test_background_is_never_reported():
    assert decoded("x88.", "x88.", background=("a",), threshold=0) == [Event(0, 3, "b")]


@given(st.lists(st.text("..28x", min_size=60, max_size=60), min_size=2, max_size=2), st.integers(1, 9), st.booleans())
def test_events_do_not_depend_on_how_the_frames_are_cut(tracks, size, exclusive):
    options = dict(rules=[{"longest_pause": 3, "spacing": 2}, {}], exclusive=exclusive)
    whole = decoded(*tracks, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoder, "FRAMES_AT_ONCE", size)
        assert decoded(*tracks, **options) == whole
    assert [event.end for event in whole] == sorted(event.end for event in whole)


def test_the_stronger_of_two_close_onsets_starts_the_event():
    scores = frames("88888888..")
    scores[[1, 3], 1, 0] = 0.6, 0.9
    decoding = Decoding([EventRules(spacing=4)], peak_frames=1, lead_seconds=2)
    assert list(decoder.decode([scores], ("a",), 1, decoding, None)) == [Event(3, 8, "a")]
    far = Decoding([EventRules(spacing=4)], peak_frames=1, lead_seconds=0.5)
    assert list(decoder.decode([scores], ("a",), 1, far, None)) == [Event(1, 8, "a")]


def test_a_recent_likelier_event_of_the_label_raises_a_faint_one():
    events = decoded("22.88.22......22.", "......22.........", memory_weight=0.5, memory_seconds=5)
    assert events == [Event(3, 5, "a"), Event(6, 8, "a", 0.625)]
