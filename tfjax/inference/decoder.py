"""From a stream of frame scores to events, one at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from tfjax.data.events import Event
from tfjax.recipes.base import Decoding


def decode(
    chunks: Iterable[np.ndarray], labels: tuple[str, ...], step: float, decoding: Decoding, threshold: float
) -> Iterator[Event]:
    """Drops the doubtful sounds, and joins neighbours that have one label. Frames are `step` seconds apart."""
    held = None
    for sound in _sounds(chunks, labels, step, decoding.level):
        now = sound.start if isinstance(sound, Event) else sound
        if held and now - held.end > decoding.longest_gap:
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


def _sounds(
    chunks: Iterable[np.ndarray], labels: tuple[str, ...], step: float, level: float
) -> Iterator[Event | float]:
    """Each run of frames that one label leads, with its mean score, and the times up to which all are known."""
    leader, start, total, origin = -1, 0, 0.0, 0
    for chunk in chunks:
        best = chunk.max(1)
        leaders = np.where(best > level, chunk.argmax(1), -1)
        changes = np.flatnonzero(np.diff(leaders, prepend=leader)).tolist()
        for before, change in zip([0, *changes], changes, strict=False):
            total += best[before:change].sum(dtype=float)
            if leader >= 0:
                end = origin + change
                yield Event(start * step, end * step, labels[leader], float(total / (end - start)))
            leader, start, total = leaders[change], origin + change, 0.0
        total += best[max(start - origin, 0) :].sum(dtype=float)
        origin += len(chunk)
        yield (origin if leader < 0 else start) * step
    if leader >= 0:
        yield Event(start * step, (origin - 1) * step, labels[leader], float(total / (origin - start)))
