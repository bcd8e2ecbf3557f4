"""Finding the events in a recording."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tfjax.data.events import Event
from tfjax.errors import InputError
from tfjax.inference.classifier import Classifier
from tfjax.inference.decoder import decode
from tfjax.inference.searching import Found, Search, file_scores
from tfjax.inference.stream import frame_scores, live_scores
from tfjax.progress import progress
from tfjax.recipes.base import decoding_of

DECIMALS = 4  # Of a probability. Further ones would show how the audio was cut and batched.


def detect(
    classifier: Classifier, audio: Any, sample_rate: float, *, threshold: float | None = None, live: bool | None = None
) -> Iterator[Event]:
    """Yields a recording's events as they are found, in the order in which they end.

    Args:
        classifier: A model whose recipe gives frames, as the robust one does.
        audio: One array, `(samples,)` or `(samples, channels)`, or an iterable of such blocks of any sizes.
        sample_rate: Its rate in Hz, which need not be the model's.
        threshold: The least probability of an event. None takes each label's own.
        live: Whether an event comes as soon as the blocks settle it, and the one still open on Ctrl-C. False reads
            ahead, and is quicker on small blocks. None is live for anything but an array, a list or a tuple, unless
            that could change the events, as with a model of format 1.
    """
    require_detector(classifier, threshold)
    blocks = [audio] if hasattr(audio, "shape") else audio
    if live is None:
        live = not isinstance(blocks, list | tuple) and classifier.recipe.windowing is not None
    if live:
        return detect_live(classifier, blocks, sample_rate, threshold)
    return events_in(classifier, frame_scores(classifier, blocks, sample_rate), threshold)


def detect_live(
    classifier: Classifier,
    blocks: Iterable[Any],
    sample_rate: float,
    threshold: float | None,
    has_backlog: Callable[[], bool] = lambda: False,
) -> Iterator[Event]:
    """Whatever stops the blocks is raised after the events in those that came."""
    stops: list[BaseException] = []

    def until_stopped() -> Iterator[Any]:
        try:
            yield from blocks
        except (Exception, KeyboardInterrupt) as stop:
            stops.append(stop)

    yield from events_in(classifier, live_scores(classifier, until_stopped(), sample_rate, has_backlog), threshold)
    if stops:
        raise stops[0]


def detect_file(
    classifier: Classifier,
    path: str | Path,
    *,
    threshold: float | None = None,
    channel: int | None = None,
    on_damage: Callable[[Path], None] | None = None,
) -> Iterator[Event]:
    """`detect`, for a file of any length.

    Args:
        classifier: A model whose recipe gives frames.
        path: The audio file.
        threshold: The least probability of an event. None takes each label's own.
        channel: The one channel to hear, counted from 1. None mixes them.
        on_damage: Called with the path, after the last event, if a part of the file could not be decoded.
    """
    require_detector(classifier, threshold)
    search = Search.of(Path(path))
    with progress("Listening", search.size) as advance:
        for _, events in search_files(classifier, [search], threshold, channel, advance):
            yield from events
    if search.damaged and on_damage:
        on_damage(Path(path))
    if search.error:
        raise InputError(search.error)


def search_files(
    classifier: Classifier,
    searches: Iterable[Search],
    threshold: float | None,
    channel: int | None,
    advance: Callable[[int], None],
) -> Iterator[Found]:
    """Each file with its events, which are to be read before the next file's. `advance` counts bytes."""
    for search, scores in file_scores(classifier, searches, channel, advance):
        yield search, events_in(classifier, scores, threshold)


def events_in(classifier: Classifier, scores: Iterable[np.ndarray], threshold: float | None) -> Iterator[Event]:
    """The events in what `frame_scores` gives."""
    recipe = classifier.recipe
    assert recipe.decoding
    events = decode(scores, classifier.labels, recipe.hop / recipe.sample_rate, recipe.decoding, threshold)
    return (event._replace(probability=round(event.probability, DECIMALS)) for event in events)


def require_detector(classifier: Classifier, threshold: float | None = None) -> None:
    if not decoding_of(classifier.recipe):
        raise InputError(f"a {classifier.recipe.name} model scores no frames; detection needs --recipe=robust")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"threshold={threshold} must be from 0 to 1")
