"""Matching pursuit over the Gabor dictionary of Chu, Narayanan and Kuo (2009)."""

import functools

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

from tfjax.errors import require_count
from tfjax.signal.arrays import matmul, root
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Lengths, cut_frames
from tfjax.signal.peaks import first_peak
from tfjax.signal.tiling import Kernel, run_kernel

FRAME, HOP, ATOMS = 256, 128, 5
SCALES, FREQUENCIES, SHIFTS = 8, 35, 4
TIE = 1 - 1e-4  # The shortest atoms of low frequencies are all but equal, and rounding must not choose among them.


@functools.cache
def gabor_dictionary() -> np.ndarray:
    """`(1120, 256)` atoms of unit length, by scale `2^p`, then by frequency `(i / 35)^2.6 / 2`, then by shift."""
    scales = 2.0 ** np.arange(1, SCALES + 1)[:, None, None, None]
    cycles = 0.5 * (np.arange(1, FREQUENCIES + 1)[:, None, None] / FREQUENCIES) ** 2.6
    time = np.arange(FRAME) - np.arange(0, FRAME, FRAME // SHIFTS)[:, None]
    atoms = (np.exp(-np.pi * (time / scales) ** 2) * np.cos(2 * np.pi * cycles * time)).reshape(-1, FRAME)
    atoms[np.abs(atoms) < 1e-12] = 0  # Subnormal numbers are slow.
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


@array_function
def matching_pursuit(
    audio: Audio, *, lengths: Lengths = None, hop: int = HOP, atoms: int = ATOMS
) -> Float[Array, "*batch frames 4"]:
    """The mean frequency and scale of the Gabor atoms that best explain each 256 samples, and their deviations.

    These are the features of Chu et al. (2009). A frequency counts by its number `i`, from 1 to 35, and is
    `(i / 35)^2.6` of Nyquist. A scale counts by `p`, from 1 to 8, and is `2^p` samples. The gain does not matter.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        hop: The samples between frames.
        atoms: How many are taken from each frame, out of 1,120.

    >>> matching_pursuit(np.cos(np.pi * np.arange(1024)), atoms=1)[4].tolist()
    [35.0, 8.0, 0.0, 0.0]
    """
    require_count(hop=hop, atoms=atoms)
    dictionary = gabor_dictionary().astype(audio.dtype)
    overlaps = matmul(dictionary, dictionary.T)

    def take_atom(products: Array, _: None) -> tuple[Array, Array]:
        # The residual's products with the atoms follow from the atoms' own, so the residual is never formed.
        best = first_peak(jnp.abs(products), TIE)
        return products - jnp.take_along_axis(products, best[..., None], -1) * overlaps[best], best

    def describe(tile: Array, count: int) -> Array:
        _, taken = lax.scan(take_atom, matmul(cut_frames(tile, FRAME, hop, count), dictionary.T), length=atoms)
        scale, frequency = jnp.divmod(taken // SHIFTS, FREQUENCIES)
        numbers = 1 + jnp.stack([frequency, scale], axis=-1).astype(tile.dtype)
        return jnp.concatenate([numbers.mean(0), root(numbers.var(0))], axis=-1)

    return run_kernel(Kernel(describe, hop, FRAME // 2, FRAME // 2, width=16 * len(dictionary)), audio, lengths)
