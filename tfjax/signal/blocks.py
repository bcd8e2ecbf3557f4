"""A bank of long, narrow filters as two small matrix products.

The signal is cut into blocks. Filters that share a narrow band see only a few dimensions of each block, so
the blocks are projected onto those, and the filters read the projections in place of the samples.
"""

from typing import NamedTuple

import numpy as np
from jax import Array

from tfjax.signal.arrays import matmul
from tfjax.signal.framing import cut_frames

WORTHWHILE = 0.8  # A projection must shrink a filter to this share of its taps, to pay for itself.


class BlockFilters(NamedTuple):
    """Filters evaluated every `block` samples, whose first tap lies `lead` samples ahead of the block.

    `weights` is `(taps, filters)`. With a `basis` of shape `(block, rank)`, its rows instead run over the
    projections of consecutive blocks. Designs are NumPy arrays, so that they can be cached while tracing.
    """

    block: int
    lead: int
    basis: np.ndarray | None
    weights: np.ndarray


def apply_filters(filters: BlockFilters, tile: Array, origin: int, count: int) -> Array:
    """The `(rows, count, filters)` outputs for the blocks that start at sample `origin` of the tile."""
    signal, step = tile[:, origin - filters.lead :], filters.block
    if filters.basis is not None:
        rank = filters.basis.shape[1]
        blocks = cut_frames(signal, step, step, count + len(filters.weights) // rank - 1)
        signal, step = matmul(blocks, filters.basis).reshape(len(tile), blocks.shape[1] * rank), rank
    return matmul(cut_frames(signal, len(filters.weights), step, count), filters.weights)


def principal_axes(gram: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues above `floor` times the largest, largest first, and their vectors as columns."""
    values, vectors = np.linalg.eigh(gram)
    keep = np.flatnonzero(values > floor * values[-1])[::-1]
    return values[keep], vectors[:, keep]
