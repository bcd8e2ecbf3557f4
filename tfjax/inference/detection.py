"""Finding the events in a recording."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tfjax.audio.reading import open_audio
from tfjax.data.events import Event
from tfjax.errors import InputError
from tfjax.inference.classifier import Classifier
from tfjax.inference.decoder import decode
from tfjax.inference.stream import frame_scores
from tfjax.progress import progress


def detect(
    classifier: Classifier, audio: Any, sample_rate: float, *, threshold: float | None = None
) -> Iterator[Event]:
    """Yields a recording's events as they are found, in the order in which they end.

    Args:
        classifier: A model whose recipe gives frames, as the robust one does.
        audio: One array, `(samples,)` or `(samples, channels)`, or an iterable of such blocks of any sizes.
        sample_rate: Its rate in Hz, which need not be the model's.
        threshold: The least probability of an event. None takes each label's own.
    """
    require_detector(classifier, threshold)
    blocks = [audio] if hasattr(audio, "shape") else audio
    return events_in(classifier, frame_scores(classifier, blocks, sample_rate), threshold)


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
        on_damage: Called with the path where a part of the file cannot be decoded.
    """
    require_detector(classifier, threshold)
    with (
        open_audio(Path(path), channel=channel, on_damage=on_damage) as file,
        progress("Listening", file.frames or 0) as advance,
    ):

        def blocks() -> Iterator[np.ndarray]:
            for block in file.blocks():
                yield block
                advance(len(block))

        yield from detect(classifier, blocks(), file.sample_rate, threshold=threshold)


def events_in(classifier: Classifier, scores: Iterable[np.ndarray], threshold: float | None) -> Iterator[Event]:
    """The events in what `frame_scores` gives."""
    recipe = classifier.recipe
    assert recipe.decoding
    return decode(scores, classifier.labels, recipe.hop / recipe.sample_rate, recipe.decoding, threshold)


def require_detector(classifier: Classifier, threshold: float | None = None) -> None:
    if not getattr(classifier.recipe, "decoding", None):
        raise InputError(f"a {classifier.recipe.name} model scores no frames; detection needs --recipe=robust")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"threshold={threshold} must be from 0 to 1")
