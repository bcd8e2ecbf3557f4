"""The noise behind one training example of the robust recipe."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.features.powers import TICKS, BandPowers
from tfjax.signal.arrays import divide
from tfjax.signal.random_noise import (
    from_decibels,
    random_background,
    random_spectrum,
    random_texture,
    random_whine,
    smooth_curve,
    synthesise,
)
from tfjax.training.crops import Tables

NOISE_BANDS = 128
VOICED_SHARE, WHINING_SHARE = 0.2, 0.25


def synthetic_background(
    front_end: BandPowers, tables: Tables, mask: Array, level: Array, decoy: Array, key: Array
) -> Array:
    """A background with the power `level` over the masked frames, and a decoy with the power `decoy` at each tick.

    The decoy is noise of a random, resonant colour. Both are synthesised as one, a spectrum for every two frames.
    """
    places, background, texture, tilt, resonances, tone = jax.random.split(key, 6)
    u = jax.random.uniform(places, (5,))
    whine = level * (u[3] < WHINING_SHARE) * 0.6 * u[4] ** 2
    level -= whine
    hertz, spectra = np.linspace(0, front_end.sample_rate / 2, NOISE_BANDS), len(mask) // 2 + 1
    gain = random_background(background, hertz, spectra)
    gain *= divide(level * mask.sum(), jnp.repeat(gain[:-1].mean(1), 2) @ mask)
    colour = random_spectrum(tilt, hertz) * from_decibels(6 * smooth_curve(resonances, hertz, 32))
    slow = jnp.pad(decoy, TICKS).reshape(spectra, -1).mean(1)
    gain += slow[:, None] * (colour / colour.mean())

    bins = 2 * front_end.hop + 1
    grain = stretch_of(tables.grain, spectra * bins, u[0]).reshape(spectra, bins)
    noise = synthesise(gain, jnp.where(u[2] < VOICED_SHARE, stretch_of(tables.voiced, spectra, u[0]), grain))
    # What changes from tick to tick is a gain on the waveform.
    wanted = level * random_texture(texture, stretch_of(tables.grain, len(decoy), u[1]).real) + decoy
    made = level + jnp.repeat(slow, 2 * TICKS)[TICKS:-TICKS]
    noise = noise.reshape(len(decoy), -1) * jnp.sqrt(divide(wanted, made))[:, None]
    return noise.ravel() + jnp.sqrt(whine) * random_whine(tone, len(mask), front_end.hop).ravel()


def stretch_of(table: Array, size: int, place: Array) -> Array:
    """`size` rows, from the share `place` of the way through."""
    return lax.dynamic_slice_in_dim(table, (place * (len(table) - size)).astype(jnp.int32), size)
