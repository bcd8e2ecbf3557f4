"""Random kinds of background noise to train in: gains over time and frequency, and the sound that they describe."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Complex, Float

LOWEST_HZ = 40.0


def interpolation(points: np.ndarray, knots: int) -> np.ndarray:
    """The `(knots, points)` matrix that draws straight lines between knots spread evenly over the points' range."""
    position = (points - points.min()) / (np.ptp(points) or 1) * (knots - 1)
    return np.maximum(1 - np.abs(position - np.arange(knots)[:, None]), 0).astype(np.float32)


def smooth_curve(key: Array, frequencies: np.ndarray, knots: int) -> Float[Array, " bins"]:
    """Standard normal values at knots on a nearly logarithmic frequency scale, and lines between them."""
    return jax.random.normal(key, (knots,)) @ interpolation(np.log(frequencies + 300), knots)


def from_decibels(level: Array) -> Array:
    return jnp.exp(level * (np.log(10) / 10))


def random_spectrum(key: Array, frequencies: np.ndarray) -> Float[Array, " bins"]:
    """A steady noise's power gain: a tilt and broad bumps, and sometimes ripples, a cut-off, a hum or a resonance.

    Most tilts are mild. A steep one leaves the upper bands clean, and teaches little.
    """
    choices, bumps, ripples = jax.random.split(key, 3)
    u = jax.random.uniform(choices, (15,))
    hertz = np.maximum(frequencies, LOWEST_HZ).astype(np.float32)
    tilt = jnp.select([u[0] < 0.7, u[0] < 0.9], [1 - 4.5 * u[1], -3 - 6 * u[1]], 1 + 5 * u[1])
    corner = 30 * 30 ** u[2]
    level = tilt * jnp.log2(1 + hertz / corner) + 7 * u[3] * smooth_curve(bumps, frequencies, 10)
    level += (u[12] < 0.3) * 6 * u[13] * (jax.random.normal(ripples, (32,)) @ interpolation(frequencies, 32))
    cutoff = hertz.max() * (0.3 + 0.7 * u[4])
    level -= (u[5] < 0.15) * jnp.clip(400 * (hertz / cutoff - 1), 0, 60)
    pitch, peak, width = 100 * 5 ** u[6], hertz.max() * u[7], 30 * 10 ** u[14]
    hum = (u[8] < 0.15) * 12 * u[9] * (0.5 + 0.5 * jnp.cos(2 * np.pi * hertz / pitch)) ** 4 / (1 + hertz / 3000)
    resonance = (u[10] < 0.35) * from_decibels(8 + 17 * u[11]) / (1 + ((hertz - peak) / width) ** 2) ** 2
    return from_decibels(level + hum) * (1 + resonance)


def random_background(key: Array, frequencies: np.ndarray, frames: int) -> Float[Array, "{frames} bins"]:
    """A power gain that moves, for frames about 16 ms apart.

    Its level drifts. Sometimes it also comes in blotches, crackles, holds faint knocks, or changes abruptly.
    """
    keys = jax.random.split(key, 8)
    u, time = jax.random.uniform(keys[0], (11,)), np.arange(frames, dtype=np.float32)
    steady, other = random_spectrum(keys[1], frequencies), random_spectrum(keys[2], frequencies)
    other *= steady.mean() / other.mean()

    drift = jax.random.normal(keys[3], (frames // 12 + 2,)) @ interpolation(time, frames // 12 + 2)
    blotches = jax.random.normal(keys[4], (frames // 5 + 2, 24))
    blotches = interpolation(time, len(blotches)).T @ blotches @ interpolation(np.log(frequencies + 300), 24)
    gain = steady * from_decibels(4 * u[0] ** 2 * drift[:, None] + (u[1] < 0.5) * 7 * u[2] * blotches)

    gain *= from_decibels((u[9] < 0.25) * 4 * u[10] * jax.random.normal(keys[7], (frames, 1)))

    onsets, strengths = jax.random.uniform(keys[5], (2, frames // 16, 1))
    age = time - onsets * frames
    knocks = (strengths**3 * jnp.where(age >= 0, jnp.exp(-jnp.abs(age) / (0.5 + 5 * u[3])), 0)).sum(0)
    colour = jnp.sqrt(steady * other) * from_decibels(4 * smooth_curve(keys[6], frequencies, 24))
    gain += (u[4] < 0.3) * 8 * u[5] * knocks[:, None] * colour

    changed = (u[6] < 0.1) & ((time < u[7] * frames) ^ (u[6] < 0.05))
    return jnp.where(changed[:, None], other * from_decibels(-60 * u[8] ** 3), gain)


def random_texture(key: Array, grain: Float[Array, " ticks"]) -> Float[Array, " ticks"]:
    """A power gain of mean 1, for ticks about 1 ms apart. It is flat, spatters like rain, or throbs like an engine.

    `grain` holds standard normal numbers.
    """
    u = jax.random.uniform(key, (3,))
    cycles = np.arange(len(grain), dtype=np.float32) * 0.01 * 20 ** u[2]
    throb = 0.05 + jnp.exp(-8 * u[1] * (cycles - jnp.floor(cycles)))
    gain = jnp.where(u[0] < 0.15, throb, jnp.exp((u[0] < 0.45) * 1.5 * u[1] * grain))
    return gain / gain.mean()


def random_whine(key: Array, frames: int, hop: int) -> Float[Array, "{frames} {hop}"]:
    """A tone of unit power, whose pitch is steady or wavers by up to a percent."""
    choices, waver = jax.random.split(key)
    u, knots = jax.random.uniform(choices, (2,)), frames // 12 + 2
    wavering = jax.random.normal(waver, (knots,)) @ interpolation(np.arange(frames), knots)
    speed = np.pi * (0.02 + 0.9 * u[0])  # Radians a sample.
    starts = jnp.cumsum(speed * hop * (1 + 0.01 * u[1] ** 2 * wavering) % (2 * np.pi))[:, None]
    within = speed * np.arange(hop, dtype=np.float32)
    # The sine of a sum, since a sine for every sample is slow.
    return 2**0.5 * jnp.hstack([jnp.sin(starts), jnp.cos(starts)]) @ jnp.stack([jnp.cos(within), jnp.sin(within)])


def synthesise(gain: Float[Array, "frames bands"], grain: Complex[Array, "frames bins"]) -> Float[Array, " samples"]:
    """Noise with the power `gain`, whose bands run evenly from 0 Hz to Nyquist.

    Both parts of `grain` are standard normal, or it comes from `voiced_grain`. Frames are `bins - 1` samples apart,
    and the noise runs from the first one's centre to the last one's.
    """
    hop = grain.shape[1] - 1
    spectra = grain * (jnp.sqrt(gain) @ interpolation(np.arange(hop + 1), gain.shape[1]))
    frames = jnp.fft.irfft(spectra) * (_taper(hop) * hop**0.5)
    return (frames[1:, :hop] + frames[:-1, hop:]).ravel()


def voiced_grain(rng: np.random.Generator, frames: int, hop: int, sample_rate: int) -> np.ndarray:
    """The spectra of a white sound with sharp, gliding harmonics: three pulse trains that take turns to lead.

    A gain on Gaussian noise cannot make harmonics this sharp, so a network would take any voice for an event.
    """
    samples = np.arange((frames + 1) * hop)

    def wander(seconds: float) -> np.ndarray:
        knots = samples / (seconds * sample_rate)
        return np.interp(knots, np.arange(int(knots[-1]) + 2), rng.standard_normal(int(knots[-1]) + 2))

    sound, power = rng.standard_normal(len(samples)) * 0.3, np.full(len(samples), 0.3**2)
    for _ in range(3):
        rate, level = 150 / sample_rate * np.exp(0.45 * wander(2) + 0.06 * wander(0.13)), np.exp(wander(0.25))
        sound += level * (np.diff(np.floor(rate.cumsum()), prepend=0) - rate) / np.sqrt(rate)
        power += level**2
    pieces = np.lib.stride_tricks.sliding_window_view(sound / np.sqrt(power), 2 * hop)[::hop]
    return (np.fft.rfft(pieces * _taper(hop)) / hop**0.5).astype(np.complex64)


def _taper(hop: int) -> np.ndarray:
    """A window of two hops, whose squares add to 1 where it overlaps."""
    return np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
