"""A corpus as takes: stretches of a tape in which every event is known."""

import collections
import dataclasses
from collections.abc import Sequence

import numpy as np

from tfjax.audio.samples import centred_blocks
from tfjax.data.corpus import Corpus, raise_problems
from tfjax.data.events import Event
from tfjax.data.recording import Recording
from tfjax.errors import InputError
from tfjax.progress import progress
from tfjax.recipes.robust.profiles import LONGEST, SURROUNDINGS, Profile, edge, profile
from tfjax.recipes.robust.tape import Tape
from tfjax.signal.levels import mean_square, unit_power

PROFILES_PER_TAKE, PITCHES_PER_CLASS = 8, 16
TYPICAL_VARIANCE = 3.0  # Of a band's log power, between classes.


@dataclasses.dataclass
class Take:
    """A clip, a foreign sound, or an annotated span of a recording. Places count samples."""

    start: int  # On the tape.
    length: int
    events: np.ndarray  # Rows of onset, offset and class, from the take's start and in order.
    gain: float = 1.0  # Gives its events unit power.
    loudness: np.ndarray | None = None  # A clip's energy so far, frame by frame, up to 1. Around a clip is silence.

    @property
    def is_clip(self) -> bool:
        return self.loudness is not None


class Takes:
    """Puts a corpus on a tape, and notes what the choice of examples must know of it."""

    def __init__(self, tape: Tape, corpus: Corpus, rate: int) -> None:
        self.tape, self.rate, self.all = tape, rate, list[Take]()
        self._classes = {label: index for index, label in enumerate(corpus.labels)}
        self._profiles = collections.defaultdict[int, list[Profile]](list)
        problems = []
        with progress("Reading", len(corpus)) as advance:
            for recording in corpus.recordings:
                try:
                    self.all += self._takes_of(recording)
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

    def _takes_of(self, recording: Recording) -> list[Take]:
        if recording.is_clip:
            assert recording.samples is not None
            return [self.clip(recording.samples, self._classes[recording.label])]
        with recording.opened() as (blocks, rate):
            start, length = self.tape.record(centred_blocks(blocks, rate, self.rate))
        spans = [[round(min(seconds * self.rate, length)) for seconds in span] for span in recording.annotated]
        return [self._span(start, first, last, recording.events) for first, last in spans if last > first]

    def _span(self, start: int, first: int, last: int, events: Sequence[Event]) -> Take:
        rows = [
            (e.start * self.rate - first, min(e.end * self.rate, last) - first, self._classes[e.label]) for e in events
        ]
        take = Take(start + first, last - first, _table([row for row in rows if row[1] >= 0 and row[0] < last - first]))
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
