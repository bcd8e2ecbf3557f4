"""A corpus as takes: stretches of a tape, with their events."""

import collections
import dataclasses
import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from tfjax.audio.samples import centred_blocks
from tfjax.data.corpus import Corpus, raise_problems
from tfjax.data.recording import Recording
from tfjax.data.spans import merged, parts_within
from tfjax.errors import InputError
from tfjax.progress import progress
from tfjax.recipes.robust.profiles import LONGEST, SURROUNDINGS, Profile, edge, profile
from tfjax.recipes.robust.tape import Tape
from tfjax.signal.levels import mean_square, unit_power

PROFILES_PER_TAKE, PITCHES_PER_CLASS = 8, 16
UNANNOTATED = -2  # In place of a class, it marks a stretch whose events are not known.
TYPICAL_VARIANCE = 3.0  # Of a band's log power, between classes.


@dataclasses.dataclass
class Take:
    """A clip, a foreign sound, or a recording. Places count samples."""

    start: int  # On the tape.
    length: int
    events: np.ndarray  # Rows of onset, offset and class, from the take's start and in order.
    gain: float = 1.0  # Gives its events unit power.
    loudness: np.ndarray | None = None  # A clip's energy so far, frame by frame, up to 1. Around a clip is silence.
    annotated: Sequence[tuple[int, int]] = ()  # Of a recording. The rest is heard as context, and teaches nothing.
    is_held_out: bool = False

    @property
    def is_clip(self) -> bool:
        return self.loudness is not None

    @functools.cached_property
    def marks(self) -> np.ndarray:
        """The events, and among them a row for each stretch that is not annotated."""
        edges = [0, *itertools.chain(*self.annotated), self.length] if self.annotated else []
        gaps = [(a, b, UNANNOTATED) for a, b in zip(edges[::2], edges[1::2], strict=True) if b > a]
        return _table([*map(tuple, self.events.tolist()), *gaps])


class Takes:
    """Puts a corpus on a tape, and notes what the choice of examples must know of it."""

    def __init__(self, tape: Tape, corpus: Corpus, rate: int, held_out: Corpus | None = None) -> None:
        self.tape, self.rate, self.all = tape, rate, list[Take]()
        self._classes = {label: index for index, label in enumerate(corpus.labels)}
        self._profiles = collections.defaultdict[int, list[Profile]](list)
        problems = []
        recordings = [*corpus.recordings, *(held_out.recordings if held_out else ())]
        with progress("Reading", len(recordings)) as advance:
            for index, recording in enumerate(recordings):
                try:
                    if take := self._take_of(recording):
                        self.all.append(dataclasses.replace(take, is_held_out=index >= len(corpus)))
                except InputError as error:
                    problems.append(error)
                advance(1)
        raise_problems(problems)
        if not self._profiles:
            raise InputError("no event lies within its recording's annotated spans")
        # Background alone gets the gain of the other recordings, so that the level of added noise tells nothing.
        gains = [take.gain for take in self.all if not take.is_clip and len(take.events)]
        for take in self.all:
            if not len(take.events):
                take.gain = float(np.median(gains)) if gains else self._unit_gain(take)

    def clip(self, samples: np.ndarray, target: int | None = None) -> Take:
        """Adds a sound to the tape. With no `target`, it is no event."""
        heard = profile(samples := unit_power(samples), self.rate)
        onset, offset, _ = heard.extent()
        events = [] if target is None else [(onset * self.rate, min(offset * self.rate, len(samples)), target)]
        if target is not None:
            self._profiles[target].append(heard._replace(floor=0 * heard.floor))
        loudness = np.cumsum(heard.energies + 1e-20, dtype=float)
        return Take(*self.tape.record([samples]), _table(events), loudness=loudness / loudness[-1])

    def lowest_cutoffs(self) -> np.ndarray:
        """For each class, the frequency below which too little of it lies to be heard."""
        profiles = (self._profiles[target] for target in self._classes.values())
        return np.array([np.median([edge(p.hertz, p.excess, 0.05) for p in some] or [0]) for some in profiles])

    def pitches(self) -> np.ndarray:
        """The strongest frequency of equally many events of each class."""
        classes = filter(None, self._profiles.values())
        return np.concatenate(
            [np.resize([p.hertz[p.excess.argmax()] for p in some], PITCHES_PER_CLASS) for some in classes]
        )

    def diversity(self) -> float:
        """The share of the variance of the events' spectral shapes that lies within classes.

        It is near 0 where each class is one object, recorded again and again, and near 1 where classes are broad.
        """
        classes = []
        for profiles in filter(None, self._profiles.values()):
            spectra = np.array([p.power for p in profiles])
            shapes = np.log(spectra + 1e-4 * spectra.mean(1, keepdims=True) + 1e-30)
            classes.append(shapes - shapes.mean(1, keepdims=True))
        shapes = np.concatenate(classes)
        within = sum(members.var(0).sum() * len(members) for members in classes) / max(len(shapes) - len(classes), 1)
        # Few classes say little about how far apart classes lie, so a typical distance stands in for the rest.
        between = shapes.var(0).sum() + TYPICAL_VARIANCE * shapes.shape[1] / len(classes)
        return float(within / between)

    def _take_of(self, recording: Recording) -> Take | None:
        if recording.is_clip:
            assert recording.samples is not None
            return self.clip(recording.samples, self._classes[recording.label])
        with recording.opened() as (blocks, rate):
            start, length = self.tape.record(centred_blocks(blocks, rate, self.rate))
        spans = parts_within((0, length), merged((a * self.rate, b * self.rate) for a, b in recording.annotated))
        rows = [(e.start * self.rate, e.end * self.rate, self._classes[e.label]) for e in recording.events]
        rows = [(a, min(b, length), target) for a, b, target in rows if a < length and parts_within((a, b), spans)]
        if not spans:
            return None
        take = Take(start, length, _table(rows), annotated=[(math.floor(a), math.ceil(b)) for a, b in spans])
        powers = []
        for onset, offset, target in take.events[:: max(len(take.events) // PROFILES_PER_TAKE, 1)]:
            begin = max(round(onset - SURROUNDINGS * self.rate), 0)
            end = min(round(min(offset, onset + LONGEST * self.rate) + SURROUNDINGS * self.rate), take.length)
            samples = self.tape.read(take.start + begin, max(end - begin, 1))
            heard = profile(samples, self.rate, max(onset - begin, 0) / self.rate, (offset - begin) / self.rate)
            self._profiles[int(target)].append(heard)
            powers.append(heard.excess.sum())
        take.gain = float(np.median(powers)) ** -0.5 if powers and np.median(powers) > 0 else self._unit_gain(take)
        return take

    def _unit_gain(self, take: Take) -> float:
        return float(mean_square(self.tape.read(take.start, min(take.length, 60 * self.rate))) or 1) ** -0.5


def _table(events: list[tuple[float, float, int]]) -> np.ndarray:
    return np.array(sorted(events), float).reshape(-1, 3)
