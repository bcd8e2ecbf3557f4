"""Variations of a sound itself: its speed, its band, its colour, and a masked band."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tfjax.augment.draws import Draws, Key, Span
from tfjax.augment.spectra import Spectrum, bumps_db
from tfjax.signal.levels import from_decibels


def play(audio: Float[Array, " samples"], speed: Array, count: int) -> Float[Array, " played"]:
    """The first `count` samples of the sound played `speed` times as fast, by linear interpolation."""
    places = np.arange(count, dtype=np.float32) * speed
    whole = places.astype(jnp.int32)
    left, right = (audio.at[whole + k].get(mode="clip") for k in (0, 1))
    return left + (right - left) * (places - whole)


def low_pass(audio: Float[Array, " samples"], cutoff: Array) -> Float[Array, " samples"]:
    """The sound as a recording at a lower rate holds it. `cutoff` is a share of Nyquist, and 1 keeps it whole."""
    spectrum = jnp.fft.rfft(audio)
    gain = jnp.clip(1 + (1 - np.linspace(0, 1, len(spectrum), dtype=np.float32) / cutoff) / 0.04, 0, 1)
    return jnp.fft.irfft(spectrum * gain, len(audio))


def random_equaliser(key: Key, hertz: np.ndarray, *, deviation_db: float, knots: int = 8) -> Spectrum:
    """The power gain of another microphone or room."""
    return from_decibels(bumps_db(key, hertz, deviation_db=(0, deviation_db), knots=knots))


def random_band(key: Key, band_shares: np.ndarray, *, width: Span = (0, 0.2)) -> Bool[Array, " bins"]:
    """The bins of one band. `band_shares` gives each bin's frequency, and `width` the band's, as shares of Nyquist."""
    draw = Draws.of(key)
    return abs(band_shares - draw.uniform()) < draw.uniform(*width) / 2
