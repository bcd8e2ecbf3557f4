"""The built-in corpus: twelve classes of synthesised sounds, in pairs and threes that are easy to confuse."""

import functools
from collections.abc import Callable

import numpy as np

from tfjax.data.corpus import Corpus
from tfjax.data.recording import Recording
from tfjax.data.synthesis import RATE, harmonics, hiss, modes, strikes, timeline
from tfjax.signal.levels import unit_power

CLIPS_PER_CLASS = 48

Rng = np.random.Generator


def _impact(rng: Rng, t: np.ndarray, pitch: float, ratios: list[float], decay: float) -> np.ndarray:
    frequencies = pitch * rng.uniform(0.85, 1.15) * np.array(ratios) * rng.uniform(0.98, 1.02, len(ratios))
    click = 0.3 * rng.standard_normal(len(t)) * np.exp(-t / 0.003)
    return modes(rng, t, frequencies, decay * rng.uniform(0.7, 1.4)) + click


def _tone(rng: Rng, t: np.ndarray, pitch: float, glide: float, warble: float, levels: list[float]) -> np.ndarray:
    octaves = glide * rng.uniform(0.7, 1.3) * t + warble * np.sin(2 * np.pi * rng.uniform(18, 28) * t)
    fade = np.minimum(np.minimum(t, t[-1] - t) / 0.03, 1)
    uneven = np.array(levels) * rng.uniform(0.6, 1, len(levels))
    return fade * harmonics(pitch * rng.uniform(0.85, 1.15) * 2**octaves, uneven)


def _rattle(rng: Rng, t: np.ndarray, centre: float, rate: float, decay: float) -> np.ndarray:
    times = np.cumsum([0, *rng.uniform(0.6, 1.4, 60) / rate])
    return hiss(rng, t, centre * rng.uniform(0.85, 1.15), 0.5) * strikes(rng, t, times[times < t[-1] - 0.05], decay)


SOUNDS: dict[str, Callable[[Rng, np.ndarray], np.ndarray]] = {
    "knock": lambda rng, t: _impact(rng, t, 420, [1, 2.3, 3.9], 0.025),
    "tap": lambda rng, t: _impact(rng, t, 950, [1, 1.7, 2.9, 4.1], 0.018),
    "clink": lambda rng, t: _impact(rng, t, 2100, [1, 1.5, 2.7], 0.05),
    "bell": lambda rng, t: _impact(rng, t, 880, [1, 2, 2.4, 3, 4.2], 0.25),
    "chime": lambda rng, t: _impact(rng, t, 1150, [1, 2.76, 5.4], 0.3),
    "whistle": lambda rng, t: _tone(rng, t, 2200, 0, 0.07, [1, 0.1]),
    "chirp": lambda rng, t: _tone(rng, t, 1500, 1.8, 0, [1, 0.1]),
    "buzz": lambda rng, t: _tone(rng, t, 140, 0, 0, [k**-0.4 for k in range(1, 25)]),
    "horn": lambda rng, t: _tone(rng, t, 380, 0, 0, [0.6, 1, 0.9, 0.6, 0.4, 0.2]),
    "rattle": lambda rng, t: _rattle(rng, t, 2400, 22, 0.007),
    "shaker": lambda rng, t: _rattle(rng, t, 4200, 9, 0.03),
    "clap": lambda rng, t: _rattle(rng, t, 1500, 1, 0.02),
}


@functools.lru_cache(maxsize=2)
def synthetic_corpus(clips_per_class: int = CLIPS_PER_CLASS) -> Corpus:
    """The same sounds on every call. Each varies in pitch, length, timbre, level and lead-in."""
    clips = []
    for number, (label, sound) in enumerate(SOUNDS.items()):
        for index in range(clips_per_class):
            rng = np.random.default_rng([number, index])
            event = unit_power(sound(rng, timeline(rng.uniform(0.25, 0.65))))
            samples = np.pad(event, (rng.uniform(0.06, 0.18, 2) * RATE).astype(int))
            samples += rng.standard_normal(len(samples)) * 10 ** rng.uniform(-3, -2.3)
            samples *= rng.uniform(0.1, 0.9) / np.abs(samples).max()
            clips.append(
                Recording.clip(
                    f"synthetic/{label}/{index}", label, samples=samples.astype(np.float32), sample_rate=RATE
                )
            )
    return Corpus(tuple(clips), synthetic=True)
