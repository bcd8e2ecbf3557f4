"""From a stream of frame scores to events.

An event's extent is found first, at a low level and from onsets, and its probability is thresholded second (Ebbers
et al., 2024). So a threshold decides whether an event is reported, and never where it starts or ends.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from tfjax.data.events import Event
from tfjax.recipes.base import Decoding, EventRules

FRAMES_AT_ONCE = 1024
CLOSE_LEADS = 3  # A stronger onset moves an event's start by at most so many `lead_seconds`.


def decode(
    chunks: Iterable[np.ndarray], labels: tuple[str, ...], step: float, decoding: Decoding, threshold: float | None
) -> Iterator[Event]:
    """Yields events in the order in which they end.

    A chunk is `(frames, 2, labels)`, with scores and onsets for frames `step` seconds apart. `threshold` replaces each
    label's own.
    """
    rules = decoding.rules * (len(labels) // len(decoding.rules))
    level = decoding.level if threshold is None else min(decoding.level, threshold)
    reported = [index for index, label in enumerate(labels) if label not in decoding.background]
    groups = [reported] if decoding.exclusive and reported else [[index] for index in reported]
    tracks = [_Track(group, [rules[index] for index in group], step, decoding, level) for group in groups]
    longest_pause = max((track.pause for track in tracks), default=0)
    # Nothing begins in a track while its labels' scores and onsets sum to no more than these, whatever the rounding.
    members = np.array([[index in group for group in groups] for index in range(len(labels))], float)
    quiet = np.array([[level], [decoding.onset_level]]) - 1e-5
    recent: list[list[tuple[int, float]]] = [[] for _ in labels]  # Each label's events, likeliest first, by their ends.

    def as_event(sound: _Sound, label: int) -> Iterator[Event]:
        mean, least = float(sound.scores.max() / sound.frames), rules[label]
        probability = mean ** (1 - decoding.onset_weight) * sound.onset**decoding.onset_weight
        if (sound.end - sound.start) * step < least.shortest:
            return
        earlier = recent[label]
        earlier[:] = [
            (end, p) for end, p in earlier if p > probability and (sound.end - end) * step <= decoding.memory_seconds
        ]
        earlier.append((sound.end, probability))
        probability += decoding.memory_weight * (earlier[0][1] - probability)
        if probability >= (least.threshold if threshold is None else threshold):
            yield Event(sound.start * step, min(sound.end, origin - 1) * step, labels[label], probability)

    ended: list[tuple[int, int, int, _Sound]] = []
    origin, margin = 0, np.zeros((decoding.peak_frames, 2, len(labels)), np.float32)
    pieces = _pieces(itertools.chain(chunks, [margin]), margin)
    for piece in itertools.chain(pieces, [None]):
        stirred = [False] * len(tracks) if piece is None else (piece.max(0) @ members > quiet).any(0).tolist()
        for track, is_stirred in zip(tracks, stirred, strict=True):
            if not (is_stirred or track.open):
                continue
            for sound in track.close() if piece is None else track.advance(origin, piece):
                ended.append((sound.end, sound.start, track.labels[sound.scores.argmax()], sound))
        origin += 0 if piece is None else len(piece) - 2 * len(margin)
        ended.sort(key=lambda entry: entry[:3], reverse=True)
        # Any sound that is still open ends after this.
        while ended and (piece is None or ended[-1][0] < origin - longest_pause):
            *_, label, sound = ended.pop()
            yield from as_event(sound, label)


def _pieces(chunks: Iterable[np.ndarray], margin: np.ndarray) -> Iterator[np.ndarray]:
    """The frames as soon as they come, in pieces that have a margin on each side."""
    held, overlap = margin, 2 * len(margin)
    for chunk in chunks:
        for start in range(0, len(chunk), FRAMES_AT_ONCE):
            piece = np.concatenate([held, chunk[start : start + FRAMES_AT_ONCE]])
            if len(piece) > overlap:
                yield piece
            held = piece[-overlap:]


@dataclasses.dataclass
class _Sound:
    """Active frames that may make an event. Its times count frames."""

    start: int
    end: int
    scores: np.ndarray  # Their sum, for each label of the track.
    frames: int = 0
    onset: float = 0.0
    peak: float = 0.0  # The onset at which it starts, if it has one.


class _Track:
    """The sounds of one label, or of several labels of which only one sounds at a time."""

    def __init__(
        self, labels: list[int], rules: list[EventRules], step: float, decoding: Decoding, level: float
    ) -> None:
        self.labels, self.decoding, self.level = labels, decoding, level
        self.pause = math.floor(min(rule.longest_pause for rule in rules) / step)
        self.spacing = math.ceil(min(rule.spacing for rule in rules) / step)
        self.lead = max(self.spacing, math.ceil(decoding.lead_seconds / step))
        self.close_frames = CLOSE_LEADS * decoding.lead_seconds / step
        self.open: _Sound | None = None

    def advance(self, origin: int, piece: np.ndarray) -> Iterator[_Sound]:
        """The sounds that end in a piece, whose frames run from `origin` and have a margin on each side."""
        margin = self.decoding.peak_frames
        scores, onsets = piece[margin:-margin, 0, self.labels], np.minimum(piece[:, 1, self.labels].sum(1), 1)
        peaks = _peaks(onsets, margin, self.decoding.onset_level)
        active = (scores.sum(1) > self.level) | peaks
        edges = [*np.flatnonzero(np.diff(active, prepend=False) | peaks).tolist(), len(active)]
        for first, last in itertools.pairwise(edges):
            if not active[first]:
                continue
            now, sound = origin + first, self.open
            if sound and (now - sound.end > self.pause or (peaks[first] and self._is_due(sound, now))):
                yield from self.close()
            # A sound that is under way when the recording starts needs no onset.
            sound = self.open = self.open or _Sound(now, now, np.zeros(len(self.labels)), onset=float(now == 0))
            # A score begins to rise ahead of its onset, and of two close onsets the stronger is the true one.
            is_close = not sound.peak or now - sound.start <= self.close_frames
            if peaks[first] and is_close and onsets[margin + first] > sound.peak:
                sound.start, sound.peak = now, float(onsets[margin + first])
            sound.end, sound.frames = origin + last, sound.frames + last - first
            sound.scores += scores[first:last].sum(0, dtype=float)
            sound.onset = max(sound.onset, float(onsets[margin + first : margin + last].max()))
        if self.open and origin + len(active) - self.open.end > self.pause:
            yield from self.close()

    def close(self) -> Iterator[_Sound]:
        if self.open:
            yield self.open
        self.open = None

    def _is_due(self, sound: _Sound, now: int) -> bool:
        """Whether an onset now is another event's."""
        return now - sound.start >= (self.spacing if sound.peak else self.lead)


def _peaks(values: np.ndarray, margin: int, level: float) -> np.ndarray:
    """Between the margins, the values above `level` that are the first greatest within `margin` places."""
    peaks = values[margin : len(values) - margin] > level
    if peaks.any():
        peaks &= np.lib.stride_tricks.sliding_window_view(values, 2 * margin + 1).argmax(1) == margin
    return peaks
