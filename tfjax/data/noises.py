"""The built-in test noises, and drawing stretches of noise for clips."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from tfjax.audio.limits import MAX_RECORDING_SECONDS
from tfjax.data.corpus import Corpus
from tfjax.data.events import Event
from tfjax.data.recording import WHOLE, Recording
from tfjax.data.synthesis import RATE, harmonics, hiss, resonate, strikes, timeline, wander
from tfjax.errors import InputError
from tfjax.signal.levels import unit_power
from tfjax.text import printable

SECONDS = 8
SILENCE = 1e-4  # A stretch with less than this share of its recording's mean power is silent.


def _voices(rng: np.random.Generator, t: np.ndarray) -> np.ndarray:
    talk = np.zeros(len(t))
    for pitch in rng.uniform(90, 240, 8):
        pulses = np.diff(np.floor(np.cumsum(pitch * 2 ** (0.5 * wander(rng, t, 3))) / RATE), prepend=0)
        for formants in ([700, 1200, 2600], [300, 2200, 3000], [450, 850, 2500]):
            talk += resonate(pulses, np.multiply(formants, rng.uniform(0.85, 1.2)), 0.12) * wander(rng, t, 6) ** 4
    return talk


def _engine(rng: np.random.Generator, t: np.ndarray) -> np.ndarray:
    firing = harmonics(38 * 2 ** (0.3 * wander(rng, t, 0.5)), rng.random(30) / np.arange(1, 31) ** 0.5)
    whine = harmonics(2900 * 2 ** (0.1 * wander(rng, t, 0.5)), [0.3])
    return unit_power(firing) * (1 + 0.8 * hiss(rng, t, 1200, 1.2)) + whine


def _rain(rng: np.random.Generator, t: np.ndarray) -> np.ndarray:
    drops = hiss(rng, t, 3500, 1) * strikes(rng, t, rng.uniform(0, SECONDS, 150 * SECONDS), 0.002)
    return unit_power(drops) + hiss(rng, t, 900, 2)


def _workshop(rng: np.random.Generator, t: np.ndarray) -> np.ndarray:
    clatter = hiss(rng, t, [650, 1700, 3100], 0.2) * strikes(rng, t, rng.uniform(0, SECONDS, 5 * SECONDS), 0.03)
    return 0.5 * unit_power(clatter) + hiss(rng, t, 250, 1.5)


NOISES = {"voices": _voices, "engine": _engine, "rain": _rain, "workshop": _workshop}


@functools.cache
def synthetic_noises() -> Corpus:
    """Four noises to test with. No recipe trains on them."""
    clips = []
    for number, (name, noise) in enumerate(NOISES.items()):
        samples = 0.05 * unit_power(noise(np.random.default_rng([100, number]), timeline(SECONDS)))
        clips.append(Recording(f"synthetic/{name}", title=name, samples=samples.astype(np.float32), sample_rate=RATE))
    return Corpus(tuple(clips), synthetic=True)


def load_noises(noises: Corpus, sample_rate: float) -> Corpus:
    """Loads each noise as one clip with its title as the label.

    It refuses a silent one, which would let clean clips be scored as noisy.
    """
    clips = [dataclasses.replace(noise, events=[Event(*WHOLE, noise.label)]) for noise in noises.recordings]
    noises = Corpus(clips, noises.synthetic, MAX_RECORDING_SECONDS).load(sample_rate)
    for clip, samples in zip(noises.clips, noises.audio, strict=True):
        if not samples.any():
            raise InputError(f"{printable(clip.name)}: the noise is silent")
    return noises


def draw_stretches(
    noises: Sequence[np.ndarray],
    kinds: Sequence[int] | np.ndarray,
    lengths: Sequence[int],
    seed: Sequence[int],
) -> list[np.ndarray]:
    """For each length, a stretch of the noise of that kind, from a seeded offset.

    A stretch wraps around the end of its recording, and a silent one is drawn again.
    """
    floors = [SILENCE * np.var(noise) for noise in noises]
    stretches = []
    for index, (kind, length) in enumerate(zip(kinds, lengths, strict=True)):
        noise, rng = noises[kind], np.random.default_rng([*seed, index, kind])
        for start in rng.integers(len(noise), size=20):
            stretch = noise.take(np.arange(start, start + length), mode="wrap")
            # Digital silence is a constant once the recording's mean has been removed.
            if (np.var(stretch) if length > 1 else stretch[0] ** 2) > floors[kind]:
                break
        else:
            stretch = noise.take(np.abs(noise).argmax() - length // 2 + np.arange(length), mode="wrap")
        stretches.append(stretch)
    return stretches


def share_noises(targets: np.ndarray, count: int, seed: Sequence[int]) -> np.ndarray:
    """Gives each clip one of `count` noises at random, in equal shares overall and within each class."""
    rng = np.random.default_rng(seed)
    kinds = np.empty(len(targets), int)
    kinds[np.lexsort((rng.random(len(targets)), targets))] = rng.permutation(count)[np.arange(len(targets)) % count]
    return kinds


def noise_halves(noises: Corpus) -> tuple[Corpus, Corpus]:
    """The first and the second half of each loaded recording, so that training and testing share no sample."""

    def half(index: int) -> Corpus:
        return noises.having(
            dataclasses.replace(
                clip, samples=np.array_split(samples, 2)[index], digest=f"{clip.digest}/{index}", source=None
            )
            for clip, samples in zip(noises.clips, noises.audio, strict=True)
        )

    return half(0), half(1)
