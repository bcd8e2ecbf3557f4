"""Runs the detector over an annotated recording, and keeps what lies in its annotated spans."""

import collections
import dataclasses
import queue
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from tfjax.data.events import Event
from tfjax.data.recording import Recording, Span
from tfjax.data.spans import merged, parts_within
from tfjax.evaluation.event_scores import EventScores, by_label, score_segments
from tfjax.inference.classifier import Classifier
from tfjax.inference.detection import events_in
from tfjax.inference.stream import frame_scores

LOWEST_THRESHOLD = 0.05  # Where the curve of precision against recall starts.


class Detections(NamedTuple):
    """One recording's events, as marked and as detected. Each starts in an annotated span.

    Args:
        path: The recording's name.
        seconds: The length of its annotated spans.
        true: The marked events.
        found: The detector's events.
        candidates: Its events at `LOWEST_THRESHOLD`.
        segments: Each class's segment counts.
    """

    path: str
    seconds: float
    true: list[Event]
    found: list[Event]
    candidates: list[Event]
    segments: dict[str, EventScores]


def detect_in(classifier: Classifier, recording: Recording, threshold: float | None) -> Detections:
    """Hears the recording once, in constant memory."""
    samples = 0

    def counted(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        nonlocal samples
        for block in blocks:
            samples += len(block)
            yield block

    with recording.opened() as (blocks, rate):
        found, candidates = _in_step(
            frame_scores(classifier, counted(blocks), rate),
            lambda chunks: list(events_in(classifier, chunks, threshold)),
            lambda chunks: list(events_in(classifier, chunks, LOWEST_THRESHOLD)),
        )
    assert classifier.recipe.decoding
    wanted = [event for event in recording.events if event.label not in classifier.recipe.decoding.background]
    return compare(dataclasses.replace(recording, events=wanted), samples / rate, found, candidates)


def compare(recording: Recording, seconds: float, found: Sequence[Event], candidates: Sequence[Event]) -> Detections:
    """Sets what was found in a recording of this length beside its marks."""
    annotated = merged(recording.annotated)
    heard = parts_within((0.0, seconds), annotated)
    true = [event._replace(end=max(min(event.end, seconds), event.start)) for event in recording.events]
    cut = by_label(_cut_to(true, heard), _cut_to(found, heard))
    return Detections(
        recording.name,
        sum(end - start for start, end in heard),
        starting_in(true, annotated),
        starting_in(found, annotated),
        starting_in(candidates, annotated),
        {label: score_segments(*pair) for label, pair in cut.items()},
    )


def starting_in(events: Sequence[Event], spans: Sequence[Span]) -> list[Event]:
    return sorted(event for event in events if parts_within((event.start, event.start), spans))


def _cut_to(events: Sequence[Event], spans: Sequence[Span]) -> list[Event]:
    return [event._replace(start=start, end=end) for event in events for start, end in parts_within(event[:2], spans)]


Decoder = Callable[[Iterator[Any]], list[Event]]


def _in_step(chunks: Iterable[Any], first: Decoder, second: Decoder) -> tuple[list[Event], list[Event]]:
    """Gives the chunks to both decoders. `itertools.tee` would keep all that lie between two events."""
    handed: queue.Queue[Any] = queue.Queue(maxsize=1)

    def handing_on() -> Iterator[Any]:
        for chunk in chunks:
            handed.put(chunk)
            yield chunk

    def received() -> Iterator[Any]:
        while (chunk := handed.get()) is not None:
            yield chunk

    def follow(copies: Iterator[Any]) -> list[Event]:
        try:
            return second(copies)
        finally:
            collections.deque(copies, maxlen=0)  # After an error, the first decoder must not wait for ever.

    with ThreadPoolExecutor(1) as pool:
        later = pool.submit(follow, received())
        try:
            events = first(handing_on())
        finally:
            handed.put(None)
        return events, later.result()
