"""Finds where events sound, and labels each as the clip that it would be if someone cut it out."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tfjax.audio.reading import open_audio
from tfjax.errors import InputError
from tfjax.inference import stream
from tfjax.inference.classifier import Classifier
from tfjax.progress import progress
from tfjax.recipes.base import softmax
from tfjax.recipes.robust import Listener, RobustRecipe

THRESHOLD = 0.9  # With the odds below, about one false event in two minutes on validation noises.
BACKGROUND_ODDS = 400  # Most training windows hold an event, and most sounds in a recording are none.
ACTIVE = 0.9  # A frame with more activity than this belongs to a sound.
# In seconds:
LONGEST_PAUSE = 0.3  # Within one sound.
LONGEST_GAP = 0.5  # Between sounds with one label that make up one event, as the rings of a telephone do.
MARGIN = 0.12  # Heard on each side of a sound.
LONGEST_SOUND = 10.0  # A longer one is labelled in pieces, which bounds the memory.


class Event(NamedTuple):
    start: float
    end: float
    label: str
    probability: float = 1.0


def detect(classifier: Classifier, audio: Any, sample_rate: float, *, threshold: float = THRESHOLD) -> Iterator[Event]:
    """Yields a recording's events in order, as they are found. Times are in seconds.

    `audio` is one array, `(samples,)` or `(samples, channels)`, or an iterable of such blocks of any sizes.
    An event's probability is that of its label, against the other labels and against background alone.
    """
    require_detector(classifier, threshold)
    blocks = [audio] if hasattr(audio, "shape") else audio
    return join_sounds(find_sounds(classifier, blocks, sample_rate), threshold)


def detect_file(classifier: Classifier, path: str | Path, *, threshold: float = THRESHOLD) -> Iterator[Event]:
    """`detect`, for a file of any length."""
    require_detector(classifier, threshold)
    with open_audio(Path(path)) as file, progress("Listening", file.frames or 2**63) as advance:

        def blocks() -> Iterator[np.ndarray]:
            for block in file.blocks():
                yield block
                advance(len(block))

        yield from detect(classifier, blocks(), file.sample_rate, threshold=threshold)


def require_detector(classifier: Classifier, threshold: float = THRESHOLD) -> None:
    if not isinstance(classifier.recipe, RobustRecipe):
        raise InputError(f"a {classifier.recipe.name} model knows no background; detection needs --recipe=robust")
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold={threshold} must be from 0 to 1")


def find_sounds(classifier: Classifier, blocks: Iterable[Any], sample_rate: float) -> Iterator[Event | float]:
    """Every stretch of activity with its likeliest label and, between them, the time up to which all are known."""
    recipe = classifier.recipe
    assert isinstance(recipe, RobustRecipe)
    listener = Listener(recipe, classifier.weights, len(classifier.labels), classifier.devices)
    samples = stream.conditioned(blocks, sample_rate, recipe.sample_rate)
    chunks = stream.with_activity(stream.powers(samples, recipe.front_end, classifier.devices), listener)
    prior = np.log([1] * len(classifier.labels) + [BACKGROUND_ODDS])
    step = recipe.front_end.hop / recipe.sample_rate
    for stretches, images, settled, last in _stretches(
        chunks, *(round(s / step) for s in (LONGEST_PAUSE, MARGIN, LONGEST_SOUND))
    ):
        scores = softmax(listener.logits(images) + prior)[:, :-1] if images else np.zeros(0)
        for (start, end), row in zip(stretches, scores, strict=True):
            yield Event(start * step, min(end, last) * step, classifier.labels[row.argmax()], float(row.max()))
        yield settled * step


def join_sounds(sounds: Iterable[Event | float], threshold: float) -> Iterator[Event]:
    """Drops the doubtful sounds, and joins neighbours that have one label."""
    held = None
    for sound in sounds:
        now = sound.start if isinstance(sound, Event) else sound
        if held and now - held.end > LONGEST_GAP:
            yield held
            held = None
        if isinstance(sound, Event) and sound.probability >= threshold:
            if held and held.label == sound.label:
                sound = Event(held.start, sound.end, held.label, max(held.probability, sound.probability))
            elif held:
                yield held
            held = sound
    if held:
        yield held


def _stretches(
    chunks: Iterable[tuple[np.ndarray, np.ndarray]], pause: int, margin: int, longest: int
) -> Iterator[tuple[list[tuple[int, int]], list[np.ndarray], int, int]]:
    """For each chunk: the active stretches that have ended, their powers, the first frame still open, and the last."""
    powers, active = None, np.zeros(0, bool)
    origin = settled = 0  # The frame numbers of the first frame held, and of the first not yet accounted for.
    for chunk in itertools.chain(chunks, [None]):
        if chunk is not None:
            powers = chunk[0] if powers is None else np.concatenate([powers, chunk[0]])
            active = np.concatenate([active, chunk[1] > ACTIVE])
        if powers is None:
            return
        frames = settled - origin + np.flatnonzero(active[settled - origin :])
        runs = np.split(frames, 1 + np.flatnonzero(np.diff(frames) > pause)) if len(frames) else []
        spans = [(s, min(s + longest, run[-1] + 1)) for run in runs for s in range(run[0], run[-1] + 1, longest)]
        ended = [(s, e) for s, e in spans if chunk is None or e + max(pause, margin) < len(active)]
        settled = origin + (spans[len(ended)][0] if len(ended) < len(spans) else len(active))
        images = [powers[max(s - margin, 0) : e + margin] for s, e in ended]
        yield (
            [(int(origin + s), int(origin + e)) for s, e in ended],
            images,
            settled,
            origin + len(active) - 1,
        )
        drop = max(settled - origin - margin, 0)
        powers, active, origin = powers[drop:], active[drop:], origin + drop
