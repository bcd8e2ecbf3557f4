"""How random noises change over time: from frame to frame, about 16 ms apart, and from millisecond to millisecond."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tfjax.augment.draws import Draws, Key, Span, auditory_scale, interpolation, smooth_curve
from tfjax.augment.shares import NoiseShares
from tfjax.augment.spectra import bumps_db, random_spectrum
from tfjax.signal.levels import from_decibels

Curve = Float[Array, " time"]


def random_spectrogram(
    key: Key, hertz: np.ndarray, frames: int, shares: NoiseShares = NoiseShares(), pitches: Array | None = None
) -> Float[Array, "frames bins"]:
    """A power gain whose level drifts. Sometimes it comes in blotches, crackles, holds knocks, or changes abruptly."""
    draw = Draws.of(key)
    steady, other = random_spectrum(draw, hertz, shares, pitches), random_spectrum(draw, hertz, shares)
    other *= steady.mean() / other.mean()
    level = drift_db(draw, frames) + draw.chance(shares.crackle) * crackle_db(draw, frames)
    gain = steady * from_decibels(level[:, None] + draw.chance(shares.blotches) * blotches_db(draw, hertz, frames))
    knock_colour = jnp.sqrt(steady * other) * from_decibels(bumps_db(draw, hertz, deviation_db=(4, 4), knots=24))
    gain += draw.chance(shares.knocks) * knocks(draw, frames)[:, None] * knock_colour
    changed, change = abrupt_change(draw, frames)
    return jnp.where(draw.chance(shares.abrupt_change) & changed[:, None], other * change, gain)


def drift_db(key: Key, frames: int, *, deviation_db: Span = (0, 4), knot_frames: int = 12) -> Curve:
    """A slow change of level, mostly slight."""
    draw = Draws.of(key)
    return draw.uniform(*deviation_db, skew=2) * smooth_curve(draw, np.arange(frames), frames // knot_frames + 2)


def crackle_db(key: Key, frames: int, *, deviation_db: Span = (0, 4)) -> Curve:
    """A new level in every frame."""
    draw = Draws.of(key)
    return draw.uniform(*deviation_db) * draw.normal(frames)


def blotches_db(
    key: Key, hertz: np.ndarray, frames: int, *, deviation_db: Span = (0, 7), knot_frames: int = 5, knots: int = 24
) -> Float[Array, "frames bins"]:
    """Patches in time and frequency, like those of distant talk."""
    draw = Draws.of(key)
    grid = draw.uniform(*deviation_db) * draw.normal(frames // knot_frames + 2, knots)
    return interpolation(np.arange(frames), len(grid)).T @ grid @ interpolation(auditory_scale(hertz), knots)


def knocks(
    key: Key, frames: int, *, frames_apart: int = 16, decay_frames: Span = (0.5, 5.5), peak_power: Span = (0, 8)
) -> Curve:
    """The power of impacts at random times, relative to the noise's. Most are far below the peak."""
    draw, shape = Draws.of(key), (frames // frames_apart, 1)
    age = np.arange(frames, dtype=np.float32) - draw.uniform(0, frames, shape=shape)
    decay = jnp.where(age >= 0, jnp.exp(-jnp.abs(age) / draw.uniform(*decay_frames)), 0)
    return draw.uniform(*peak_power) * (draw.uniform(shape=shape, skew=3) * decay).sum(0)


def abrupt_change(key: Key, frames: int, *, drop_db: Span = (0, 60)) -> tuple[Bool[Array, " time"], Array]:
    """The frames before or after a random moment, and the gain of another noise that fills them."""
    draw = Draws.of(key)
    changed = (jnp.arange(frames) < draw.uniform(0, frames)) ^ draw.chance(0.5)
    return changed, from_decibels(-draw.uniform(*drop_db, skew=3))


def random_envelope(key: Key, normals: Curve, shares: NoiseShares = NoiseShares()) -> Curve:
    """A power gain of mean 1 for each millisecond: flat, throbbing or spattering. `normals` are standard normal."""
    draw = Draws.of(key)
    kinds = [throb(draw, len(normals)), spatter(draw, normals)]
    gain = jnp.select(draw.one_of(shares.throb, shares.spatter), kinds, 1)
    return gain / gain.mean()


def throb(key: Key, milliseconds: int, *, rate_hz: Span = (10, 200), decay: Span = (0, 8)) -> Curve:
    """An engine's firing: pulses that fall by `decay` nepers in each cycle, onto a floor of 5%."""
    draw = Draws.of(key)
    cycles = np.arange(milliseconds, dtype=np.float32) / 1000 * draw.log_uniform(*rate_hz)
    return 0.05 + jnp.exp(-draw.uniform(*decay) * (cycles - jnp.floor(cycles)))


def spatter(key: Key, normals: Curve, *, deviation: Span = (0, 1.5)) -> Curve:
    """Rain: a log-normal power in each millisecond, whose deviation is in nepers."""
    return jnp.exp(Draws.of(key).uniform(*deviation) * normals)
