"""Variations of a sound itself: its speed, its band, its colour, and a masked band."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tfjax.augment.draws import Draws, Key, Span
from tfjax.augment.spectra import Spectrum, bumps_db
from tfjax.signal.fourier import irfft, rfft
from tfjax.signal.levels import from_decibels

EQUALISER_BANDS = 512
BLOCK = 2**12  # Within so many samples, float32 holds a place to a thousandth of a sample.


def play(audio: Float[Array, " samples"], speed: Array, count: int) -> Float[Array, " played"]:
    """The first `count` samples of the sound played `speed` times as fast, by linear interpolation."""
    return _between(audio, speed * np.arange(count, dtype=np.float32))


def play_long(audio: Float[Array, " samples"], speed: Array, count: int) -> Float[Array, " played"]:
    """As `play`, for any `count`. The whole part of each block's start is kept apart, as an integer."""
    blocks, stride = np.arange(-(-count // BLOCK))[:, None], jnp.floor(BLOCK * speed)
    places = (BLOCK * speed - stride) * blocks + speed * np.arange(min(count, BLOCK), dtype=np.float32)
    return _between(audio, places, stride.astype(jnp.int32) * blocks).ravel()[:count]


def _between(audio: Array, places: Array, start: Array | int = 0) -> Array:
    whole = places.astype(jnp.int32)
    left, right = (audio.at[whole + (start + k)].get(mode="clip") for k in (0, 1))
    return left + (right - left) * (places - whole)


def low_pass(audio: Float[Array, " samples"], cutoff: Array) -> Float[Array, " samples"]:
    """The sound as a recording at a lower rate holds it. `cutoff` is a share of Nyquist, and 1 keeps it whole."""
    spectrum = rfft(audio)
    gain = jnp.clip(1 + (1 - np.linspace(0, 1, len(spectrum), dtype=np.float32) / cutoff) / 0.04, 0, 1)
    return irfft(spectrum * gain, len(audio))


def equalise(audio: Float[Array, "*batch samples"], amplitudes: Float[Array, "*batch bands"]) -> Array:
    """The sound under a gain whose bands run evenly from 0 Hz to Nyquist."""
    spectrum = rfft(audio)
    bands = np.linspace(0, amplitudes.shape[-1] - 1, spectrum.shape[-1]).round().astype(int)
    return irfft(spectrum * amplitudes[..., bands], audio.shape[-1])


def equaliser_gain(key: Key, hertz: np.ndarray, *, deviation_db: Span, knots: int = 8) -> Spectrum:
    """The power gain of another microphone or room."""
    return from_decibels(bumps_db(key, hertz, deviation_db=deviation_db, knots=knots))


def random_band(key: Key, band_shares: np.ndarray | Array, *, width: Span = (0, 0.2)) -> Bool[Array, " bins"]:
    """The bins of one band. `band_shares` gives each bin's frequency, and `width` the band's, as shares of Nyquist."""
    draw = Draws.of(key)
    return abs(band_shares - draw.uniform()) < draw.uniform(*width) / 2
