"""Random kinds of background noise to train in, each as a gain over time and frequency on white noise."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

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
    """A steady noise's power gain: a tilt and broad bumps, and sometimes a cut-off, a hum or a whine.

    Most tilts are mild. A steep one leaves the upper bands clean, and teaches little.
    """
    choices, bumps = jax.random.split(key)
    u = jax.random.uniform(choices, (12,))
    hertz = np.maximum(frequencies, LOWEST_HZ).astype(np.float32)
    tilt = jnp.select([u[0] < 0.7, u[0] < 0.9], [1 - 4.5 * u[1], -3 - 6 * u[1]], 1 + 5 * u[1])
    corner = 30 * 30 ** u[2]
    level = tilt * jnp.log2(1 + hertz / corner) + 7 * u[3] * smooth_curve(bumps, frequencies, 10)
    cutoff = hertz.max() * (0.3 + 0.7 * u[4])
    level -= (u[5] < 0.15) * jnp.clip(400 * (hertz / cutoff - 1), 0, 60)
    pitch, whine = 100 * 5 ** u[6], hertz.max() * u[7]
    hum = (u[8] < 0.15) * 12 * u[9] * (0.5 + 0.5 * jnp.cos(2 * np.pi * hertz / pitch)) ** 4 / (1 + hertz / 3000)
    return from_decibels(level + hum + (u[10] < 0.2) * 20 * u[11] * jnp.exp(-(((hertz - whine) / 60) ** 2)))


def random_background(key: Array, frequencies: np.ndarray, frames: int) -> Float[Array, "{frames} bins"]:
    """A power gain that moves, for frames about 8 ms apart.

    Its level drifts. Sometimes it also comes in blotches, has gliding harmonics, crackles, holds faint knocks, or
    changes abruptly.
    """
    keys = jax.random.split(key, 9)
    u, time = jax.random.uniform(keys[0], (14,)), np.arange(frames, dtype=np.float32)
    steady, other = random_spectrum(keys[1], frequencies), random_spectrum(keys[2], frequencies)
    other *= steady.mean() / other.mean()

    drift = jax.random.normal(keys[3], (frames // 24 + 2,)) @ interpolation(time, frames // 24 + 2)
    blotches = jax.random.normal(keys[4], (frames // 10 + 2, 24))
    blotches = interpolation(time, len(blotches)).T @ blotches @ interpolation(np.log(frequencies + 300), 24)
    gain = steady * from_decibels(4 * u[0] ** 2 * drift[:, None] + (u[1] < 0.5) * 7 * u[2] * blotches)

    pitches = jax.random.normal(keys[8], (2, frames // 16 + 2)) @ interpolation(time, frames // 16 + 2)
    pitches = 85 * 3 ** u[11:13, None] * jnp.exp(0.08 * pitches)
    cycles = frequencies.astype(np.float32) / pitches[..., None]
    combs = (1 - 4 * (cycles - cycles.round()) ** 2) ** 6
    gain *= 1 + (u[1] < 0.25) * 8 * u[13] * combs.sum(0)
    gain *= from_decibels((u[9] < 0.25) * 4 * u[10] * jax.random.normal(keys[7], (frames, 1)))

    onsets, strengths = jax.random.uniform(keys[5], (2, frames // 32, 1))
    age = time - onsets * frames
    knocks = (strengths**3 * jnp.where(age >= 0, jnp.exp(-jnp.abs(age) / (1 + 10 * u[3])), 0)).sum(0)
    colour = jnp.sqrt(steady * other) * from_decibels(4 * smooth_curve(keys[6], frequencies, 24))
    gain += (u[4] < 0.3) * 8 * u[5] * knocks[:, None] * colour

    changed = (u[6] < 0.1) & ((time < u[7] * frames) ^ (u[6] < 0.05))
    return jnp.where(changed[:, None], other * from_decibels(-60 * u[8] ** 3), gain)
