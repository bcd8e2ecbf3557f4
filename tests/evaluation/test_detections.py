import math
import weakref

import numpy as np
import pytest

from tfjax import Event, Recording
from tfjax.evaluation.detections import _in_step, compare
from tfjax.evaluation.event_evaluation import EventEvaluation


def test_only_the_annotated_spans_are_scored():
    true = [Event(1, 2, "a"), Event(5, 6, "b"), Event(9.5, 13, "a"), Event(15, 16, "a")]
    found = [Event(1.1, 2, "a", 0.9), Event(7, 7.5, "a", 0.6), Event(9.6, 11, "a", 0.7), Event(12, 13, "b", 0.9)]
    recording = Recording("r", true, annotated=[(0, 10), (40, math.inf)])
    evaluation = EventEvaluation([compare(recording, 60, found, [*found, Event(5, 6, "b", 0.1)])])
    assert evaluation.events == {"a": (2, 3, 2), "b": (0, 0, 1)} == evaluation.segments
    assert evaluation.event_f1 == 2 / 3 and evaluation.overall()["false_per_minute"] == 2
    assert evaluation.mistakes() == ([("r", true[1])], [("r", found[1])])
    curve = {point["threshold"]: (point["precision"], point["recall"]) for point in evaluation.summary()["curve"]}
    assert (curve[0.05], curve[0.65], curve[0.8]) == ((3 / 4, 1), (1, 2 / 3), (1, 1 / 3))


def test_a_clip_among_recordings_ends_with_its_sound():
    detections = compare(Recording.clip("r", "a"), 2.5, [], [])
    assert detections.true == [Event(0, 2.5, "a")] and detections.segments == {"a": (0, 0, 3)}


def test_two_decoders_hold_few_chunks_between_events():
    made, held = [], []

    def chunks():
        for _ in range(50):
            made.append(weakref.ref(chunk := np.ones(1)))
            held.append(sum(reference() is not None for reference in made))
            yield chunk

    assert _in_step(chunks(), sum, sum) == (50, 50) and max(held) <= 5


@pytest.mark.parametrize("order", [1, -1])
def test_an_error_in_either_decoder_is_raised(order):
    with pytest.raises(ZeroDivisionError):
        _in_step(range(50), *[sum, lambda chunks: 1 / next(chunks)][::order])
