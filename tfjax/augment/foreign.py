"""Foreign sounds: random notes, talk, impacts, calls and bursts, which teach a detector what its classes are not."""

import numpy as np

from tfjax.signal.levels import from_decibels, unit_power

Rng = np.random.Generator
CYCLE = 2048  # The samples in a table of one period.


def foreign_sounds(count: int, sample_rate: int, seconds: float, seed: list[int]) -> list[np.ndarray]:
    """Sounds of unit power, each of up to `seconds`, and of every kind in turn."""
    kinds = (melody, talk, impact, talk, melody, call, burst, impact)
    sounds = []
    for number in range(count):
        rng = np.random.default_rng([*seed, number])
        t = np.arange(round(seconds * sample_rate), dtype=np.float32) / np.float32(sample_rate)
        sound = _reverberant(rng, kinds[number % len(kinds)](rng, t, sample_rate), sample_rate)
        sounds.append(unit_power(sound - sound.mean()).astype(np.float32))
    return sounds


def melody(rng: Rng, t: np.ndarray, rate: int) -> np.ndarray:
    """Notes and chords of one instrument: plucked, struck like a bar, or held with vibrato."""
    register, roll_off, decay = _log_uniform(rng, 80, 1600), rng.uniform(0.3, 2.5), _log_uniform(rng, 0.06, 3)
    attack, vibrato = _log_uniform(rng, 0.002, 0.08), rng.uniform(0, 0.02) * (rng.random() < 0.4)
    levels = np.arange(1, 41) ** -roll_off * from_decibels(4 * rng.standard_normal(40))
    sound = np.zeros_like(t)
    for start in rng.choice(rng.integers(len(t) * 9 // 10, size=5), rng.integers(1, 7)):
        age = t[: min(len(t) - start, round(_log_uniform(rng, 0.1, 1.5) * rate))]
        pitch = register * 2 ** (rng.integers(-7, 13) / 12) * (1 + vibrato * np.sin(2 * np.pi * 5.5 * age))
        envelope = np.exp(-age / decay) * _fade(age, attack, 0.03)
        sound[start : start + len(age)] += rng.uniform(0.3, 1) * envelope * _harmonic(pitch, levels, rate)
    return sound


def talk(rng: Rng, t: np.ndarray, rate: int) -> np.ndarray:
    """Syllables: a voice under three formants, between hisses and plosives."""
    speaker, parts = _log_uniform(rng, 85, 320), list[np.ndarray]()
    while sum(part.size for part in parts) < len(t):
        age = t[: round(rng.uniform(0.06, 0.3) * rate)]
        if rng.random() < 0.6:
            length = _log_uniform(rng, 0.008, 0.15)
            hiss = _band(rng, t[: round(length * rate)], rate, _log_uniform(rng, 1200, 7500), rng.uniform(0.15, 0.8))
            parts.append(
                _log_uniform(rng, 0.05, 1) * hiss * _fade(t[: len(hiss)], length * rng.uniform(0.02, 0.4), length / 2)
            )
        pitch = speaker * 2 ** (rng.normal(0, 0.15) + rng.normal(0, 0.8) * age)
        hertz = pitch[0] * np.arange(1, 61)
        formants = rng.uniform([280, 850, 2300], [850, 2400, 3400])[:, None]
        levels = (1 / (1 + ((hertz - formants) / 110) ** 2)).T @ (1, rng.uniform(0.1, 0.8), rng.uniform(0.03, 0.3))
        parts.append(rng.uniform(0.3, 1) * unit_power(_harmonic(pitch, levels, rate)) * _fade(age, 0.02, 0.04))
        parts.append(np.zeros(round(rng.exponential(0.04) * rate)))
    return np.concatenate(parts)[: len(t)]


def impact(rng: Rng, t: np.ndarray, rate: int) -> np.ndarray:
    """An object that is struck once or several times: damped modes, and a click."""
    decay, lowest = _log_uniform(rng, 0.003, 0.4), _log_uniform(rng, 60, rate / 5)
    age = t[: round(7 * decay * rate)]
    strike = (
        rng.uniform(0, 1.5) * _band(rng, age, rate, lowest * 2, 1.5) * np.exp(-age / _log_uniform(rng, 0.001, 0.04))
    )
    for hertz in lowest * np.cumprod([1, *rng.uniform(1.1, 1.9, rng.integers(8))]):
        if hertz < rate / 2:
            strike += (
                rng.uniform(0.1, 1) * np.sin(2 * np.pi * hertz * age) * np.exp(-age / (decay * rng.uniform(0.4, 1)))
            )
    starts = [0, *rng.integers(len(t), size=rng.choice([0, 0, 1, 2, 5]))]
    sound = np.zeros(min(len(t), max(starts) + len(age)))
    for start in starts:
        sound[start : start + len(age)] += rng.uniform(0.3, 1) * strike[: len(sound) - start]
    return sound


def call(rng: Rng, t: np.ndarray, rate: int) -> np.ndarray:
    """A beep, a squeak or a trill: a tone that glides or warbles."""
    age = t[: round(_log_uniform(rng, 0.03, 1) * t[-1] * rate)]
    warble = rng.uniform(0, 0.4) ** 2 * np.sin(2 * np.pi * _log_uniform(rng, 3, 60) * age)
    pitch = _log_uniform(rng, rate / 60, rate / 3) * 2 ** (rng.normal(0, 0.4) * age / age[-1] + warble)
    levels = np.arange(1, 9) ** -rng.uniform(0.5, 5)
    return _harmonic(pitch, levels, rate) * _fade(
        age, age[-1] * rng.uniform(0.01, 0.4), age[-1] * rng.uniform(0.01, 0.5)
    )


def burst(rng: Rng, t: np.ndarray, rate: int) -> np.ndarray:
    """A breath, a scrape or a rustle: a band of noise that swells and fades, and may be rough."""
    age = t[: round(_log_uniform(rng, 0.02, 1) * t[-1] * rate)]
    grains = np.exp(rng.uniform(0, 1.2) * rng.standard_normal(len(age) // (rate // 200) + 1)).repeat(rate // 200)
    noise = _band(rng, age, rate, _log_uniform(rng, 100, rate / 2), _log_uniform(rng, 0.1, 2)) * grains[: len(age)]
    return noise * _fade(age, age[-1] * _log_uniform(rng, 0.01, 0.6), age[-1] * rng.uniform(0.1, 0.9))


def _harmonic(pitch: np.ndarray, levels: np.ndarray, rate: int) -> np.ndarray:
    """A tone that follows `pitch`, with these levels on its harmonics below Nyquist."""
    pitch = np.minimum(pitch, 0.49 * rate)
    period = np.fft.irfft([0, *levels[: int(rate / 2 / pitch.max())]], CYCLE) * CYCLE / 2
    return period[(np.cumsum(pitch, dtype=float) * (CYCLE / rate)).astype(int) % CYCLE]


def _band(rng: Rng, t: np.ndarray, rate: int, centre: float, octaves: float) -> np.ndarray:
    size = 1 << len(t).bit_length()
    gain = 1 / (1 + (np.log2((np.fft.rfftfreq(size, 1 / rate) + 1) / centre) / octaves) ** 2)
    return unit_power(np.fft.irfft(gain * rng.standard_normal(2 * len(gain)).view(complex))[: len(t)])


def _reverberant(rng: Rng, sound: np.ndarray, rate: int) -> np.ndarray:
    """Half of all sounds get a room's echoes."""
    if rng.random() < 0.5:
        return sound
    age = np.arange(round(_log_uniform(rng, 0.05, 0.4) * rate)) / rate
    echoes = rng.standard_normal(len(age)) * np.exp(-6 * age / age[-1])
    echoes[0] = np.linalg.norm(echoes) * _log_uniform(rng, 0.5, 5)
    length = len(sound) + len(echoes)
    size = 1 << length.bit_length()
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(echoes, size))[:length]


def _fade(t: np.ndarray, attack: float, release: float) -> np.ndarray:
    return np.minimum(np.minimum((t + 1e-5) / attack, (t[-1] - t + 1e-5) / release), 1)


def _log_uniform(rng: Rng, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
