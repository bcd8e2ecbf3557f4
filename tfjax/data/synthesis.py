"""Building blocks of the synthetic sounds and noises."""

import numpy as np
from numpy.typing import ArrayLike

from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.levels import unit_power

RATE = SAMPLE_RATE


def timeline(seconds: float) -> np.ndarray:
    return np.arange(int(seconds * RATE)) / RATE


def resonate(samples: np.ndarray, centres: ArrayLike, octaves: float) -> np.ndarray:
    """Keeps a bell-shaped band, `octaves` wide, around each centre."""
    size = 1 << len(samples).bit_length()
    frequencies = np.fft.rfftfreq(size, 1 / RATE) + 1
    gain = sum(1 / (1 + (np.log2(frequencies / centre) / octaves) ** 2) for centre in np.atleast_1d(centres))
    return unit_power(np.fft.irfft(np.fft.rfft(samples, size) * gain)[: len(samples)])


def hiss(rng: np.random.Generator, t: np.ndarray, centres: ArrayLike, octaves: float) -> np.ndarray:
    return resonate(rng.standard_normal(len(t)), centres, octaves)


def harmonics(pitch: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """A tone that follows `pitch`, with these levels on its harmonics below Nyquist."""
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    partials = enumerate(np.atleast_1d(levels), 1)
    return np.sum([a * np.sin(k * phase) for k, a in partials if k * pitch.max() < RATE / 2], axis=0)


def modes(rng: np.random.Generator, t: np.ndarray, frequencies: ArrayLike, decay: float) -> np.ndarray:
    """A struck object: damped sines of uneven strength, the higher ones dying sooner."""
    ringing = [
        rng.uniform(0.3, 1) * np.sin(2 * np.pi * frequency * t) * np.exp(-t * (1 + 0.4 * k) / decay)
        for k, frequency in enumerate(np.atleast_1d(frequencies))
    ]
    return np.sum(ringing, axis=0)


def strikes(rng: np.random.Generator, t: np.ndarray, times: ArrayLike, decay: float) -> np.ndarray:
    """An envelope that jumps at each of `times` and then decays."""
    envelope = np.zeros(len(t))
    tail = np.exp(-timeline(8 * decay) / decay)
    for start in (np.asarray(times) * RATE).astype(int):
        stretch = envelope[start : start + len(tail)]
        stretch += rng.uniform(0.4, 1) * tail[: len(stretch)]
    return envelope


def wander(rng: np.random.Generator, t: np.ndarray, rate: float) -> np.ndarray:
    """A curve between 0 and 1 that changes course `rate` times a second."""
    knots = rng.random(int(t[-1] * rate) + 2)
    return np.interp(t * rate, np.arange(len(knots)), knots)
