"""A bank of long, narrow filters as a few small matrix products.

The signal is cut into blocks. Filters that share a narrow band see only a few dimensions of each block, so
the blocks are projected onto those, and the filters read the projections in place of the samples. Filters that overlap
have much in common too, so their outputs are mixed from those of fewer filters.
"""

from typing import NamedTuple

import numpy as np
from jax import Array
from numpy.lib.stride_tricks import sliding_window_view

from tfjax.signal.arrays import matmul
from tfjax.signal.framing import cut_frames

WORTHWHILE = 0.8  # A projection must shrink a filter to this share of its taps, to pay for itself.
BASIS_FLOOR = 0.1  # The errors of consecutive blocks add up, so each must be smaller.
ROUNDING = 1e-15  # An eigenvalue below this share of the largest is noise.


class BlockFilters(NamedTuple):
    """Filters evaluated every `block` samples, whose first tap lies `lead` samples ahead of the block.

    `weights` is `(taps, filters)`. With a `basis` of shape `(block, rank)`, its rows instead run over the
    projections of consecutive blocks. With a `mixing` of shape `(filters, outputs)`, the outputs are mixed from the
    filters'. Designs are NumPy arrays, so that they can be cached while tracing.
    """

    block: int
    lead: int
    basis: np.ndarray | None
    weights: np.ndarray
    mixing: np.ndarray | None = None


def apply_filters(filters: BlockFilters, tile: Array, origin: int, count: int) -> Array:
    """The `(rows, count, filters)` outputs for the blocks that start at sample `origin` of the tile."""
    signal, step = tile[:, origin - filters.lead :], filters.block
    if filters.basis is not None:
        rank = filters.basis.shape[1]
        blocks = cut_frames(signal, step, step, count + len(filters.weights) // rank - 1)
        signal, step = matmul(blocks, filters.basis).reshape(len(tile), blocks.shape[1] * rank), rank
    outputs = matmul(cut_frames(signal, len(filters.weights), step, count), filters.weights)
    return outputs if filters.mixing is None else matmul(outputs, filters.mixing)


def toeplitz(taps: np.ndarray, past: int, block: int) -> np.ndarray:
    """For `(filters, taps)`, the `(filters, block, span)` matrices that give a block's outputs.

    They read whole blocks: the block itself, and at least `past` samples ahead of it.
    """
    span = (-(-past // block) + 1) * block
    padded = np.pad(taps[:, :span], [(0, 0), (block - 1, max(span - taps.shape[1], 0))])
    return sliding_window_view(padded, span, axis=1)[..., ::-1]


def factored(
    rows: np.ndarray,
    past: int,
    block: int,
    floor: float,
    importance: np.ndarray | float = 1.0,
    probes: np.ndarray | None = None,
) -> BlockFilters:
    """Filters whose outputs are `rows @ x`, for rows that read what those of `toeplitz` do.

    The error has an energy of about `floor` for an impulse of height `importance` at any sample, and for each column
    of `probes`.
    """
    span = rows.shape[1]
    responses = rows * importance if probes is None else np.hstack([rows * importance, rows @ probes])
    if len(rows) <= responses.shape[1]:
        axes = principal_axes(responses @ responses.T, floor)[1]
    else:
        axes = np.linalg.qr(responses @ principal_axes(responses.T @ responses, floor)[1]).Q
    shared, mixing = axes.T @ rows, axes.T.astype(np.float32)

    pieces = shared.reshape(len(shared), -1, block)
    scales = np.broadcast_to(importance, span).reshape(-1, block).max(axis=1, keepdims=True)
    scaled = (pieces * scales).reshape(-1, block)
    _, basis = principal_axes(scaled.T @ scaled, floor * BASIS_FLOOR)
    if span // block * basis.shape[1] >= WORTHWHILE * (past + block):
        return BlockFilters(block, past, None, shared[:, -(past + block) :].T.astype(np.float32), mixing)
    weights = (pieces @ basis).reshape(len(shared), -1)
    return BlockFilters(block, span - block, basis.astype(np.float32), weights.T.astype(np.float32), mixing)


def principal_axes(gram: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues above `floor`, largest first, and their vectors as columns. There is at least one."""
    values, vectors = np.linalg.eigh(gram)
    keep = np.flatnonzero(values >= min(max(floor, ROUNDING * values[-1]), values[-1]))[::-1]
    return values[keep], vectors[:, keep]
