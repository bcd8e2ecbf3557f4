"""Pseudo-colour, the census transform, and its histograms (Ren et al., 2016)."""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int, UInt8

from tfjax.errors import InputError, require_count
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Image, Lengths, inside, neighbours

CODES = 256
PATCHES = 5


@array_function
def jet(image: Image) -> Float[Array, "*batch 3 frames bins"]:
    """Red, green and blue images from one in [0, 1], by the trapezoids of the paper's equation 1.

    Args:
        image: `(..., frames, bins)`.

    >>> jet(np.array([[0.0, 0.5, 1.0]]))[:, 0].tolist()
    [[0.0, 0.5, 0.5], [0.0, 1.0, 0.0], [0.5, 0.5, 0.0]]
    """
    centres = np.array([0.75, 0.5, 0.25], image.dtype)[:, None, None]
    return jnp.clip(1.5 - 4 * jnp.abs(image[..., None, :, :] - centres), 0, 1)


@array_function
def census(image: Image, *, lengths: Lengths = None) -> UInt8[Array, "*batch frames bins"]:
    """Eight bits for each pixel, each set where it is at least a neighbour, from the top left (128) by rows.

    Past the clip's edges the nearest pixel repeats. `lengths` counts frames, and padding gets the code 0.

    Args:
        image: `(..., frames, bins)`.
        lengths: Each clip's frames, where the batch is padded.

    >>> int(census(np.array([[9.0, 1, 1], [1, 5, 1], [1, 1, 9]]))[1, 1]) == 0b01111110
    True
    """
    before, after = neighbours(image, lengths)
    widths = [(0, 0)] * (image.ndim - 1) + [(1, 1)]
    rows = [jnp.pad(frames, widths, mode="edge") for frames in (before, image, after)]
    codes = jnp.zeros(image.shape, jnp.int32)
    for row, column in np.ndindex(3, 3):
        if (row, column) != (1, 1):
            codes = 2 * codes + (image >= rows[row][..., column : column + image.shape[-1]])
    return jnp.where(inside(image.shape[-2], lengths)[..., None], codes, 0).astype(jnp.uint8)


@array_function
def patch_histograms(
    codes: UInt8[Array, "*batch frames bins"], *, lengths: Lengths = None, patches: int = PATCHES
) -> Int[Array, "*batch patches 256"]:
    """How often each code occurs in each of `patches` equal groups of bins, over the clip's own frames.

    Args:
        codes: `(..., frames, bins)`, as `census` gives them.
        lengths: Each clip's frames, where the batch is padded.
        patches: The number of equal groups of bins.
    """
    *batch, frames, bins = codes.shape
    require_count(patches=patches)
    if patches > bins:
        raise InputError(f"patches={patches} must be at most the number of bins, {bins}")
    cells = (codes + np.arange(bins, dtype=np.int32) * patches // bins * CODES).reshape(math.prod(batch), frames * bins)
    counted = inside(frames, lengths)[..., None]
    weights = jnp.broadcast_to(counted, codes.shape).reshape(cells.shape).astype(jnp.int32)
    counts = jax.vmap(functools.partial(jnp.bincount, length=patches * CODES))(cells, weights)
    return counts.reshape(*batch, patches, CODES)
