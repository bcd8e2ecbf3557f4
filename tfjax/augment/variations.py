"""Variations of a sound itself: its speed, its colour, and a masked band."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tfjax.augment.draws import Draws, Key, Span
from tfjax.augment.spectra import Spectrum, bumps_db
from tfjax.signal.levels import from_decibels


def random_speed(key: Key, *, change: float) -> Array:
    """A factor whose logarithm is within `change` of zero."""
    return jnp.exp(Draws.of(key).uniform(-change, change))


def play(audio: Float[Array, " samples"], start: Array, speed: Array, count: int) -> Float[Array, " played"]:
    """`count` samples from the sample `start` on, `speed` times as fast, by linear interpolation."""
    places = np.arange(count, dtype=np.float32) * speed
    whole = places.astype(jnp.int32)
    left, right = (audio.at[start + whole + k].get(mode="clip") for k in (0, 1))
    return left + (right - left) * (places - whole)


def random_equaliser(key: Key, hertz: np.ndarray, *, deviation_db: float, knots: int = 8) -> Spectrum:
    """The power gain of another microphone or room."""
    return from_decibels(bumps_db(key, hertz, deviation_db=(0, deviation_db), knots=knots))


def random_band(key: Key, band_shares: np.ndarray, *, width: Span = (0, 0.2)) -> Bool[Array, " bins"]:
    """The bins of one band. `band_shares` gives each bin's frequency, and `width` the band's, as shares of Nyquist."""
    draw = Draws.of(key)
    return abs(band_shares - draw.uniform()) < draw.uniform(*width) / 2
