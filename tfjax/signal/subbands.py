"""Regions of interest in time and in frequency, and the windows around them."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float, Int

from tfjax.signal.arrays import root
from tfjax.signal.framing import Image, Lengths
from tfjax.signal.regions import Positions, cut_windows

PerRegion = Float[Array, "*batch regions"]


def strongest_subbands(
    image: Image, positions: Positions, valid: Array, bins: int, count: int
) -> tuple[Int[Array, "*batch pairs"], Array, Array]:
    """Up to `count` pairs of a valid position and a sub-band, strongest first.

    The sub-bands are the fewest evenly spaced runs of `bins` that cover the image. Each pair has its position, its
    sub-band's place from 0 (lowest) to 1 (highest), and the root of its sum of squares.

    >>> image = jnp.array([[3.0, 4.0, 0.0, 2.0], [1.0, 0.0, 0.0, 0.0]])
    >>> [x.tolist() for x in strongest_subbands(image, jnp.array([0, 1]), jnp.array([True, True]), 2, 2)]
    [[0, 0], [0.0, 1.0], [5.0, 2.0]]
    """
    places = np.linspace(0, 1, -(-image.shape[-1] // bins), dtype=np.float32)
    frames = jnp.take_along_axis(image, positions[..., None], axis=-2) * valid[..., None]
    subbands = jnp.take(frames, _bins_at(jnp.asarray(places), image, bins), axis=-1, fill_value=0)
    levels = root((subbands**2).sum(-1))
    levels, best = lax.top_k(levels.reshape(*positions.shape[:-1], -1), min(count, positions.shape[-1] * len(places)))
    return jnp.take_along_axis(positions, best // len(places), axis=-1), jnp.asarray(places)[best % len(places)], levels


def cut_subbands(
    image: Image, positions: Positions, *, places: PerRegion, lengths: Lengths, size: int, bins: int
) -> Float[Array, "*batch regions size cropped"]:
    """As `cut_windows`, but only the `bins` bins at each of the `places` that `strongest_subbands` gives."""
    windows = cut_windows(image, positions, lengths=lengths, size=size)
    return jnp.take_along_axis(windows, _bins_at(places, image, bins)[..., None, :], axis=-1, fill_value=0)


def _bins_at(places: Array, image: Image, bins: int) -> Int[Array, "... cropped"]:
    return jnp.round(places * max(image.shape[-1] - bins, 0)).astype(int)[..., None] + jnp.arange(bins)
