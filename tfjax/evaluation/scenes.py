"""Scenes with known events, and event-based scores, for choosing a threshold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from tfjax.data.corpus import Corpus
from tfjax.data.noises import draw_stretches, load_noises, share_noises
from tfjax.inference.events import Event
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.framing import audible_span

COLLAR = 0.2
CLIPS_PER_SCENE = 30
GAP_SECONDS = (1.0, 3.0)
NOISE_LEVEL = 0.003  # Low enough that an impact 20 dB above it stays within full scale.


class Scene(NamedTuple):
    noise: str
    audio: np.ndarray
    background: np.ndarray  # The same scene without its events.
    events: list[Event]


def make_scenes(
    corpus: Corpus, noises: Corpus, snr_db: float, *, sample_rate: int = SAMPLE_RATE, seed: int = 0
) -> Iterator[Scene]:
    """Lays each "test" clip once over an equal share of the noises, in random order and 1 to 3 s apart.

    A clip is `snr_db` above the noise under it. Its event runs from its first 10 ms within 25 dB of its loudest
    to its last.
    """
    corpus, noises = corpus.part("test").load(sample_rate), load_noises(noises, sample_rate)
    clips, kinds, rng = (
        corpus.audio,
        share_noises(corpus.targets, len(noises), [seed, 7]),
        np.random.default_rng([seed, 8]),
    )
    step = sample_rate // 100
    for kind, noise in enumerate(noises.clips):
        order = rng.permutation(np.flatnonzero(kinds == kind))
        for first in range(0, len(order), CLIPS_PER_SCENE):
            members = order[first : first + CLIPS_PER_SCENE]
            gaps = (rng.uniform(*GAP_SECONDS, len(members) + 1) * sample_rate).astype(int)
            starts = np.cumsum(gaps + np.array([0, *(len(clips[index]) for index in members)]))
            [background] = draw_stretches(noises.audio, [kind], [starts[-1]], [seed, 9, first])
            background = background * np.float32(NOISE_LEVEL / background.std())
            audio, events = background.copy(), []
            for index, start in zip(members, starts, strict=False):
                clip = clips[index]
                under = audio[start : start + len(clip)]
                # Over a gap in the noise, a clip keeps a level that can be heard.
                level = max(float(np.mean(under**2)), 1e-4 * NOISE_LEVEL**2) * 10 ** (snr_db / 10)
                under += clip * np.float32(np.sqrt(level / (np.mean(clip**2) or 1)))
                span = audible_span(np.add.reduceat(clip**2, np.arange(0, len(clip), step)))
                onset, offset = (float(start + min(block * step, len(clip))) / sample_rate for block in span)
                events.append(Event(onset, offset, corpus.clips[index].label))
            yield Scene(noise.label, audio, background, events)


class EventScores(NamedTuple):
    """Counts, which add up over scenes, and the scores that follow from them."""

    matched: int
    found: int
    true: int

    @property
    def precision(self) -> float:
        return self.matched / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.matched / max(self.true, 1)

    @property
    def f1(self) -> float:
        return 2 * self.matched / max(self.found + self.true, 1)


def score_events(true: Sequence[Event], found: Sequence[Event], collar: float = COLLAR) -> EventScores:
    """Matches events one to one, where their labels agree and their onsets lie within `collar` seconds.

    >>> score_events([Event(1.0, 2.0, "dog")], [Event(1.1, 1.5, "dog"), Event(1.15, 2.0, "dog")]).precision
    0.5
    """
    near = np.array([[t.label == f.label and abs(t.start - f.start) <= collar for f in found] for t in true], bool)
    matched = np.count_nonzero(maximum_bipartite_matching(csr_array(near)) >= 0) if near.any() else 0
    return EventScores(int(matched), len(found), len(true))
