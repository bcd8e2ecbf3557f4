"""The cochleogram: the energy of each gammatone band, frame by frame.

A filter's output over one block is `H x`, with `H` a Toeplitz matrix of its taps. A narrow filter's `H` has
few singular values that matter, so the block's energy `|H x|²` is the sum of a few squared projections of
the input. The full-rate output is never formed.
"""

import functools
import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.lib.stride_tricks import sliding_window_view

from tfjax.errors import require_count
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.blocks import WORTHWHILE, BlockFilters, apply_filters, principal_axes
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Image, Lengths
from tfjax.signal.gammatone import TIME_CONSTANTS, gammatone_taps
from tfjax.signal.scales import GAMMATONE_BANDS, GAMMATONE_FMIN, cochleogram_frequencies, gammatone_bandwidths
from tfjax.signal.tiling import Kernel, run_kernel

HOP = 80
WINDOW_LENGTH = 400
GROUPS = 8  # Neighbouring bands share one matrix product.
BEST_BLOCK, LONGEST_BLOCK = 96, 320
ENERGY_FLOOR = 3e-4  # Projections with less than this share of a band's strongest are dropped.
BASIS_FLOOR = 1e-3  # The same for a group's basis, relative to ENERGY_FLOOR.


@array_function
def cochleogram(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    bands: int = GAMMATONE_BANDS,
    fmin: float = GAMMATONE_FMIN,
    fmax: float | None = None,
    window_length: int = WINDOW_LENGTH,
    hop: int = HOP,
) -> Image:
    """The mean square of each gammatone filter's output over `window_length` samples around each frame.

    The filters are `gammatone_filters`. They are causal, and ring on past the clip's end.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.
        window_length: The samples that a frame's energy is averaged over.
        hop: The samples between frames.

    >>> tone = np.sin(2 * np.pi * cochleogram_frequencies()[64] * np.arange(16000) / 16000)
    >>> image = cochleogram(tone)
    >>> image.shape, round(float(image[50:150, 64].mean()), 2)
    ((201, 128), 0.5)
    """
    centres = cochleogram_frequencies(sample_rate=sample_rate, bands=bands, fmin=fmin, fmax=fmax)
    return run_kernel(cochleogram_kernel(centres, sample_rate, window_length, hop), audio, lengths)


def cochleogram_kernel(
    centres: np.ndarray, sample_rate: float, window_length: int, hop: int, depth: float = 1.0
) -> Kernel:
    """The band energies of a tile. Bands as weak as `depth` times the strongest stay accurate, at a cost in time."""
    require_count(window_length=window_length, hop=hop)
    block = _block_size(window_length, hop)
    whole, head = divmod(window_length, block)  # A frame is `whole` blocks and the `head` of the next.
    stride = hop // block
    groups = _design(tuple(centres), sample_rate, block, head, depth)
    lead = max(filters.lead for filters, _, _ in groups)

    def energies(tile: Array, count: int) -> Array:
        blocks = (count - 1) * stride + whole + bool(head)
        totals, heads = [], []
        for filters, bands, head_rank in groups:
            outputs = apply_filters(filters, tile, lead, blocks)
            squares = outputs.reshape(len(tile), blocks, outputs.shape[-1] // bands, bands) ** 2
            totals.append(squares.sum(axis=2))
            heads.append(squares[:, :, :head_rank].sum(axis=2))
        energy = jnp.concatenate(heads, axis=-1)[:, whole::stride] if head else 0
        if whole:
            energy = energy + _moving_sum(jnp.concatenate(totals, axis=-1), whole, stride, count)
        return jnp.divide(energy, window_length)

    width = stride * sum(filters.weights.shape[1] for filters, _, _ in groups) + hop
    return Kernel(energies, hop, lead + window_length // 2, window_length - window_length // 2, width)


def _moving_sum(blocks: Array, size: int, stride: int, count: int) -> Array:
    if size > 16:
        return lax.reduce_window(blocks, 0.0, lax.add, (1, size, 1), (1, stride, 1), "VALID")[:, :count]
    return functools.reduce(jnp.add, (blocks[:, j::stride][:, :count] for j in range(size)))


def _block_size(window_length: int, hop: int) -> int:
    """The divisor of the hop nearest the best size, preferring one that divides the window too."""
    divisors = [d for d in range(1, min(hop, LONGEST_BLOCK) + 1) if hop % d == 0]
    return min(divisors, key=lambda d: abs(math.log(d / BEST_BLOCK)) + 0.5 * bool(window_length % d))


@functools.lru_cache(maxsize=16)
def _design(
    centres: tuple[float, ...], sample_rate: float, block: int, head: int, depth: float
) -> list[tuple[BlockFilters, int, int]]:
    """For each group: its filters, its number of bands, and how many projections make up a block's head."""
    weakest = max(min(_weakest_response(np.array(centres), sample_rate), depth), 1e-9)
    decay = TIME_CONSTANTS - math.log(weakest) / 2
    return [
        _design_group([gammatone_taps(c, sample_rate, decay) for c in group], block, head, ENERGY_FLOOR * weakest)
        for group in np.array_split(np.array(centres), min(GROUPS, len(centres)))
    ]


def _weakest_response(centres: np.ndarray, sample_rate: float) -> float:
    """The bank's energy response to the tone that it hears worst.

    Errors are relative to the whole output. Where the bank has a gap, the output may be all skirts, and those
    must then be kept.
    """
    tones = np.concatenate([[0, sample_rate / 2], (centres[1:] + centres[:-1]) / 2])
    responses = (1 + ((tones[:, None] - centres) / gammatone_bandwidths(centres)) ** 2) ** -4
    return float(np.linalg.norm(responses, axis=1).min())


def _design_group(bank: list[np.ndarray], block: int, head: int, floor: float) -> tuple[BlockFilters, int, int]:
    past = len(bank[0]) - 1
    span = (-(-past // block) + 1) * block
    toeplitz = [sliding_window_view(np.pad(taps, (block - 1, span - len(taps))), span)[:, ::-1].copy() for taps in bank]
    heads = _projections([matrix[:head] for matrix in toeplitz], floor) if head else np.zeros((0, len(bank), span))
    rows = np.concatenate([heads, _projections([matrix[head:] for matrix in toeplitz], floor)]).reshape(-1, span)

    pieces = rows.reshape(-1, block)
    _, basis = principal_axes(pieces.T @ pieces, max(floor * BASIS_FLOOR, 1e-15))
    if span // block * basis.shape[1] < WORTHWHILE * (past + block):
        weights = (pieces @ basis).reshape(len(rows), -1)
        filters = BlockFilters(block, span - block, basis.astype(np.float32), weights.T.astype(np.float32))
    else:
        filters = BlockFilters(block, past, None, rows[:, -(past + block) :].T.astype(np.float32))
    return filters, len(bank), len(heads)


def _projections(matrices: list[np.ndarray], floor: float) -> np.ndarray:
    """`(rank, bands, span)` rows whose squared products with `x` sum to `|matrix @ x|²` in each band."""
    values, vectors = np.linalg.eigh(np.stack([matrix @ matrix.T for matrix in matrices]))
    rank = np.sum(values > floor * values[:, -1:], axis=1).max()
    return np.stack([v[:, -rank:].T @ matrix for v, matrix in zip(vectors, matrices, strict=True)], axis=1)
