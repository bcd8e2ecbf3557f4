"""The choice of what each training example holds. It runs on the host, which reads the windows from the tape."""

import bisect
import copy
import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jax import Array

from tfjax.augment.foreign import foreign_sounds
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.takes import Take, Takes
from tfjax.signal.arrays import SAMPLE_RATE

EDGE = 0.05  # The share of a window, at each end, in which the chosen moment never lies.
FOREIGN_SAMPLES = 2**25
FOREIGN_COMPANIONS = 0.25  # The share of the sounds pasted over an event that are foreign.
NEAR_COMPANIONS = 0.5  # The share of the sounds pasted over a clip that lie near it.
NEAR = 0.15  # As a share of a window.
COMPANION_DRAWS = 4
COMMONEST_NARROW = 0.6  # The share of narrow examples that are cut as at 16 kHz.
MOST_REPEATS = 32


class Crop(NamedTuple):
    """One example before its noise. Times count its frames, once it is played at `speed`."""

    samples: Array
    speed: Array
    span: Array  # The first frame that it fills, and one past the last.
    events: Array  # Rows of onset, offset and class. Spare rows have the class -1, and others may have UNANNOTATED.
    is_distractor: Array  # Only the envelope of its samples is used.
    is_recorded: Array  # It has a background of its own.
    cutoff: Array  # The share of the band that it keeps.


class Pool(NamedTuple):
    """The takes that examples are drawn from."""

    anchors: list[tuple[Take, list[float]]]  # An epoch's events.
    spans: list[tuple[Take, int, int]]  # The annotated spans of its recordings.
    ends: list[int]  # Their lengths, summed.

    @classmethod
    def of(cls, takes: list[Take], classes: int, window: int) -> "Pool":
        spans = [(take, *span) for take in takes for span in take.annotated]
        return cls(_anchors(takes, classes, window), spans, np.cumsum([b - a for _, a, b in spans]).tolist())


class Crops:
    """Draws examples, each from one number. An epoch has `size` of them."""

    def __init__(self, settings: RobustSettings, takes: Takes, classes: int, seed: int) -> None:
        assert settings.window_frames and settings.augmentation.variety is not None
        self.settings, self.takes, self.frames, self.classes = settings, takes, settings.window_frames, classes
        self.change = settings.augmentation.variety * settings.augmentation.speed_change
        self.varied_share = settings.augmentation.variety * settings.augmentation.varied_share
        self.length = math.ceil(self.frames * settings.hop * math.exp(self.change)) + 2
        self.pool = Pool.of(takes.all, classes, self.frames * settings.hop)
        if self.pool.spans:  # Recordings get milder noise than clips do, so their variety counts twice.
            self.varied_share *= settings.augmentation.variety
        self.size, self.lowest_cutoffs = len(self.pool.anchors), takes.lowest_cutoffs()
        self.most_events = 3 + 2 * max(_most_within(take.marks, self.length) for take in takes.all)
        seconds = min(max(self.length / settings.sample_rate, 0.4), 1.5)
        count = min(int(FOREIGN_SAMPLES / seconds / settings.sample_rate), 64 * self.size)
        self.foreign = [takes.clip(x) for x in foreign_sounds(count, settings.sample_rate, seconds, [seed, 14])]

    def among(self, held_out: bool) -> "Crops | None":
        """The same, from the takes that are held out or from the others. None if those have no event."""
        takes = [take for take in self.takes.all if take.is_held_out == held_out]
        if not any(len(take.events) for take in takes):
            return None
        some = copy.copy(self)
        some.pool = Pool.of(takes, self.classes, self.frames * self.settings.hop)
        return some

    def draw(self, indices: np.ndarray, draws: np.ndarray) -> Crop:
        samples = np.zeros((indices.size, self.length), np.float32)
        events = np.full((indices.size, self.most_events, 3), -1, np.float32)
        rows = [
            self._fill(out, table, index, random.Random(draw))
            for out, table, index, draw in zip(samples, events, indices.flat, draws.ravel().tolist(), strict=True)
        ]
        speed, first, last, is_distractor, is_recorded, cutoff = np.array(rows, np.float32).T
        crop = (samples, speed, np.stack([first, last], 1), events, is_distractor > 0, is_recorded > 0, cutoff)
        return Crop._make(x.reshape(*indices.shape, *x.shape[1:]) for x in crop)

    def _fill(self, out: np.ndarray, table: np.ndarray, index: int, rng: random.Random) -> Sequence[float]:
        """Writes one example's samples and events, and returns the rest of it."""
        shares, hop = self.settings.augmentation, self.settings.hop
        assert shares.background_share is not None
        speed = math.exp(rng.uniform(-self.change, self.change)) if rng.random() < self.varied_share else 1.0
        reach, is_background = self.frames * hop * speed, rng.random() < shares.background_share
        take, moment, kind = *self._event(index, rng), "event"
        if is_background:
            take, moment, kind = self._background(take, moment, rng)
        # An embedded clip may be cut by the window's edge. Otherwise the window holds as much of it as it can.
        embedded = take.is_clip and rng.random() < (
            shares.embedded_background if is_background else shares.embedded_share
        )
        start, slack = moment - reach * rng.uniform(EDGE, 1 - EDGE), take.length - reach
        start = round(start if embedded else min(max(start, min(slack, 0)), max(slack, 0)))
        events = [] if kind == "empty" else [self._lay(out, take, start, 1.0)]
        first, last = (0, reach) if embedded else (-start, take.length - start)

        if kind in ("event", "foreign") and (embedded or not take.is_clip) and rng.random() < self._paste_share(take):
            place = (moment - start) / reach + rng.uniform(-NEAR, NEAR)
            place = place if take.is_clip and rng.random() < NEAR_COMPANIONS else rng.random()
            other, moment = self._companion(take, is_background, rng)
            start = round(moment - reach * place)
            start = start if other.is_clip else min(max(start, 0), max(other.length - self.length, 0))
            events.append(self._lay(out, other, start, 10 ** (rng.uniform(-1, 1) * shares.paste_db / 20)))
        rows = np.concatenate(events)[: len(table)] if events and kind != "distractor" else table[:0]
        table[: len(rows)] = rows / (hop * speed, hop * speed, 1)
        span = math.floor(first / hop / speed), math.floor(last / hop / speed) + 1
        return speed, *span, kind == "distractor", not take.is_clip, self._cutoff(rows, rng)

    def _paste_share(self, take: Take) -> float:
        shares, decoding = self.settings.augmentation, self.settings.decoding
        return shares.paste_share if take.is_clip or (decoding and decoding.exclusive) else shares.recorded_paste_share

    def _event(self, index: int, rng: random.Random) -> tuple[Take, float]:
        """A take, and a moment in one of its events."""
        anchors = self.pool.anchors
        take, row = anchors[index] if index < len(anchors) else rng.choice(anchors)
        return take, _loud_moment(take, rng) if take.is_clip else rng.uniform(max(row[0], 0), row[1])

    def _background(self, take: Take, moment: float, rng: random.Random) -> tuple[Take, float, str]:
        shares = self.settings.augmentation
        if self.pool.spans and rng.random() < shares.anywhere_share:
            return *self._anywhere(rng), "event"
        kind = rng.random()
        if kind < shares.foreign_share or not take.is_clip:
            return *self._foreign(rng), "foreign"
        return take, moment, "distractor" if kind < shares.foreign_share + shares.distractor_share else "empty"

    def _companion(self, take: Take, is_background: bool, rng: random.Random) -> tuple[Take, float]:
        """A second sound. Where events never overlap, it is none. Over a clip, it is mostly of another class."""
        assert self.settings.decoding
        if is_background or self.settings.decoding.exclusive or rng.random() < FOREIGN_COMPANIONS:
            return self._foreign(rng)
        if self.pool.spans and rng.random() < 0.5:
            return self._anywhere(rng)
        for _ in range(COMPANION_DRAWS):
            other, moment = self._event(rng.randrange(self.size), rng)
            if not (take.is_clip and other.events[0, 2] == take.events[0, 2]):
                break
        return other, moment

    def _anywhere(self, rng: random.Random) -> tuple[Take, float]:
        take, first, last = self.pool.spans[bisect.bisect(self.pool.ends, rng.randrange(self.pool.ends[-1]))]
        return take, rng.uniform(first, last)

    def _foreign(self, rng: random.Random) -> tuple[Take, float]:
        return (take := rng.choice(self.foreign)), _loud_moment(take, rng)

    def _lay(self, out: np.ndarray, take: Take, start: int, gain: float) -> np.ndarray:
        """Adds a take's samples from `start` on, and returns the events among them."""
        first, last = max(start, 0), min(start + len(out), take.length)
        if last > first:
            out[first - start : last - start] += np.float32(gain * take.gain) * self.takes.tape.read(
                take.start + first, last - first
            )
        events = take.marks[: np.searchsorted(take.marks[:, 0], start + len(out))]
        return events[events[:, 1] >= start] - (start, start, 0)

    def _cutoff(self, events: np.ndarray, rng: random.Random) -> float:
        """Sometimes the band of a recording at a lower rate, where the example's events can be heard in it."""
        rate = self.settings.sample_rate
        if rate <= SAMPLE_RATE or rng.random() >= self.settings.augmentation.narrow_share:
            return 1.0
        lower = SAMPLE_RATE if rng.random() < COMMONEST_NARROW else SAMPLE_RATE * (rate / SAMPLE_RATE) ** rng.random()
        hertz = lower / 2 * rng.uniform(0.9, 1)
        classes = events[events[:, 2] >= 0, 2].astype(int)
        return 2 * hertz / rate if hertz > self.lowest_cutoffs[classes].max(initial=0) else 1.0


def _anchors(takes: list[Take], classes: int, window: int) -> list[tuple[Take, list[float]]]:
    """An epoch's events: as many windows as a typical one holds, and as many from a small class as from a large."""
    events = [(take, row) for take in takes for row in take.events.tolist()]
    targets = np.array([row[2] for _, row in events], int)
    typical = np.median([take.length if take.is_clip else row[1] - row[0] for take, row in events])
    sizes = np.bincount(targets, minlength=classes)
    repeats = np.minimum(max(typical / window, 1) * sizes.max() / sizes[targets], MOST_REPEATS).round().astype(int)
    return [event for event, count in zip(events, repeats, strict=True) for _ in range(count)]


def _loud_moment(take: Take, rng: random.Random) -> float:
    assert take.loudness is not None
    return (np.searchsorted(take.loudness, rng.random()) + 0.5) / len(take.loudness) * take.length


def _most_within(events: np.ndarray, length: int) -> int:
    """The most events that a window of `length` samples meets."""
    ended = np.searchsorted(np.sort(events[:, 1]), events[:, 0] - length)
    return int((np.arange(1, len(events) + 1) - ended).max(initial=0))
