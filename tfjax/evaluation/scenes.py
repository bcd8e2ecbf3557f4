"""Scenes with known events, for choosing a threshold."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfjax.data.corpus import Corpus
from tfjax.data.events import Event
from tfjax.data.noises import draw_stretches, load_noises, share_noises
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.framing import audible_frames
from tfjax.signal.levels import mean_square, noise_amplitude, unit_power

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

    A clip's event runs from its first 10 ms within 25 dB of its loudest to its last. Each scene has its `audio`, its
    `events`, the `background` without them, and the name of its `noise`.

    Args:
        corpus: The clips.
        noises: What `read_noises` gives.
        snr_db: Each clip's level above the noise under it.
        sample_rate: The scenes' rate, in Hz.
        seed: Decides the order, the gaps and the stretches of noise.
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
                under += unit_power(clip) * noise_amplitude(max(mean_square(under), 1e-4 * NOISE_LEVEL**2), -snr_db)
                audible = audible_frames(np.add.reduceat(clip**2, np.arange(0, len(clip), step)))
                span = audible[0], audible[-1] + 1
                onset, offset = (float(start + min(block * step, len(clip))) / sample_rate for block in span)
                events.append(Event(onset, offset, corpus.clips[index].label))
            yield Scene(noise.label, audio, background, events)
