"""The energy of a group of filters' outputs in each block of samples, without forming those outputs.

A filter's output over one block is `H x`, with `H` a Toeplitz matrix of its taps. A narrow filter's `H` has few
singular values that matter, so the block's energy `|H x|²` is the sum of a few squared projections of the input.

What matters is judged against the bank's loudest band. An impulse at the block's very end, or long before its start,
leaves every band faint. So each sample of the input is weighted by how faint it leaves the loudest.
"""

from typing import NamedTuple

import numpy as np
from jax import Array

from tfjax.signal.blocks import BlockFilters, apply_filters, factored, toeplitz

SHARED_FLOOR = 0.15  # An error in what the bands share adds to amplitudes and not to energies, so it must be smaller.
# When a low tone starts, its own slow band is still faint, and so its leak into the high bands counts.
LOW_TONES, LOW_TONE_LEVEL = np.arange(0, 4, 0.5), 3.0  # In cycles a block.


class BandEnergy(NamedTuple):
    """A design, whose outputs run over `(rank, bands)`. The first `head_rank` make up the head of a block."""

    filters: BlockFilters
    rank: int
    bands: int
    head_rank: int


def block_energies(design: BandEnergy, tile: Array, origin: int, count: int) -> tuple[Array, Array]:
    """The `(rows, count, bands)` energies of the blocks from sample `origin` on, and of their heads alone."""
    projections = apply_filters(design.filters, tile, origin, count)
    squares = projections.reshape(len(tile), count, design.rank, design.bands) ** 2
    return squares.sum(axis=2), squares[:, :, : design.head_rank].sum(axis=2)


def design_band_energy(
    group: np.ndarray, loudest: np.ndarray, past: int, block: int, head: int, floor: float
) -> BandEnergy:
    """For a `group` of `(bands, taps)` that hears `past` samples ahead of a block, whose head has `head` samples.

    `loudest` is the whole bank's greatest tap at each delay. A projection is dropped where it never holds more than
    `floor` times the loudest band's energy.
    """
    matrices = toeplitz(group, past, block)
    span = matrices.shape[-1]
    phases = 2 * np.pi * np.outer(np.arange(span), LOW_TONES / block)
    tones = LOW_TONE_LEVEL * np.hstack([np.cos(phases), np.sin(phases)])
    parts, importance = [], np.zeros(span)
    for start, end in ((0, head), (head, block)) if head else ((0, block),):
        own = _importance(loudest, span, block - end, end - start)
        parts.append(_projections(matrices[:, start:end], own, tones, floor))
        importance = np.maximum(importance, own)
    rows = np.concatenate(parts)
    filters = factored(rows.reshape(-1, span), past, block, floor * SHARED_FLOOR, importance, tones)
    return BandEnergy(filters, len(rows), len(group), len(parts[0]) if head else 0)


def _importance(loudest: np.ndarray, span: int, later: int, size: int) -> np.ndarray:
    """For an impulse at each sample, 1 over the loudest band's norm in the `size` samples that end `later` early."""
    energy = np.pad(np.convolve(loudest[:span] ** 2, np.ones(size)), (later, 0))[span - 1 :: -1]
    return np.divide(1, np.sqrt(energy), out=np.zeros(span), where=energy > 0)


def _projections(matrices: np.ndarray, importance: np.ndarray, tones: np.ndarray, floor: float) -> np.ndarray:
    """`(rank, bands, span)` rows whose squared products with `x` sum to `|matrix @ x|²` in each band."""
    # One band at a time, since all the matrices together take gigabytes at high sample rates.
    responses = (np.hstack([matrix * importance, matrix @ tones]) for matrix in map(np.ascontiguousarray, matrices))
    values, vectors = np.linalg.eigh(np.stack([response @ response.T for response in responses]))
    rank = max(int(np.sum(values > floor, axis=1).max()), 1)
    return np.stack([v[:, -rank:].T @ matrix.copy() for v, matrix in zip(vectors, matrices, strict=True)], axis=1)
