"""The spectra of random steady noises. Each trait is a level in decibels at each frequency."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from tfjax.augment.draws import Draws, Key, Span, auditory_scale, smooth_curve
from tfjax.augment.shares import NoiseShares
from tfjax.signal.levels import from_decibels

Spectrum = Float[Array, " bins"]


def random_spectrum(
    key: Key, hertz: np.ndarray, shares: NoiseShares = NoiseShares(), pitches: Array | None = None
) -> Spectrum:
    """A power gain: a tilt and broad bumps, and sometimes ripples, a cut-off, a hum or a resonance.

    Some resonances lie at one of the `pitches`, in Hz, where a detector would otherwise take them for an event.
    """
    draw, audible = Draws.of(key), np.maximum(hertz, 40).astype(np.float32)
    level = tilt_db(draw, audible, shares) + bumps_db(draw, hertz)
    level += draw.chance(shares.ripples) * ripples_db(draw, hertz)
    level += draw.chance(shares.cutoff) * cutoff_db(draw, audible)
    level += draw.chance(shares.hum) * hum_db(draw, audible)
    centre = draw.uniform(0, float(hertz.max()))
    if pitches is not None:
        pitch = pitches[draw.uniform(0, len(pitches)).astype(jnp.int32)]
        centre = jnp.where(draw.chance(shares.mimicry), pitch, centre)
    level += draw.chance(shares.resonance) * resonance_db(draw, audible, centre)
    return from_decibels(level)


def tilt_db(
    key: Key,
    hertz: np.ndarray,
    shares: NoiseShares = NoiseShares(),
    *,
    mild: Span = (-3.5, 1),
    falling: Span = (-9, -3),
    rising: Span = (1, 6),
    corner_hz: Span = (30, 900),
) -> Spectrum:
    """Flat up to a corner, and then a slope in dB an octave from one of three ranges."""
    draw = Draws.of(key)
    steep = [draw.uniform(*falling), draw.uniform(*rising)]
    slope = jnp.select(draw.one_of(shares.falling, shares.rising), steep, draw.uniform(*mild))
    return slope * jnp.log2(1 + hertz / draw.log_uniform(*corner_hz))


def bumps_db(key: Key, hertz: np.ndarray, *, deviation_db: Span = (0, 7), knots: int = 10) -> Spectrum:
    """Hills and valleys, spread evenly on an auditory scale, as a room or a microphone adds them."""
    draw = Draws.of(key)
    return draw.uniform(*deviation_db) * smooth_curve(draw, auditory_scale(hertz), knots)


def ripples_db(key: Key, hertz: np.ndarray, *, deviation_db: Span = (0, 6), knots: int = 32) -> Spectrum:
    """Narrow hills and valleys, spread evenly in hertz."""
    draw = Draws.of(key)
    return draw.uniform(*deviation_db) * smooth_curve(draw, hertz, knots)


def cutoff_db(key: Key, hertz: np.ndarray, *, band_share: Span = (0.3, 1), depth_db: float = 60) -> Spectrum:
    """A steep low-pass filter, as a codec or a lower sample rate leaves. It is `depth_db` down 15% past its edge."""
    edge = hertz.max() * Draws.of(key).uniform(*band_share)
    return -depth_db * jnp.clip((hertz / edge - 1) / 0.15, 0, 1)


def hum_db(key: Key, hertz: np.ndarray, *, pitch_hz: Span = (100, 500), height_db: Span = (0, 12)) -> Spectrum:
    """A motor's harmonics: a comb, which fades above 3 kHz."""
    draw = Draws.of(key)
    comb = (0.5 + 0.5 * jnp.cos(2 * np.pi * hertz / draw.log_uniform(*pitch_hz))) ** 4
    return draw.uniform(*height_db) * comb / (1 + hertz / 3000)


def resonance_db(
    key: Key, hertz: np.ndarray, centre_hz: Array, *, width_hz: Span = (30, 300), height_db: Span = (8, 25)
) -> Spectrum:
    """One narrow peak."""
    draw = Draws.of(key)
    distance = (hertz - centre_hz) / draw.log_uniform(*width_hz)
    return 10 * jnp.log10(1 + from_decibels(draw.uniform(*height_db)) / (1 + distance**2) ** 2)
