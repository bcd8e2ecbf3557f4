"""The constant-Q transform.

Each octave is one bank of block filters, with blocks an eighth of its longest atom. In the low octaves a block
holds many frames, between which an atom's window barely moves, so a few are computed and the rest interpolated.
"""

import functools
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.polynomial import chebyshev

from tfjax.errors import InputError, require_count
from tfjax.signal.arrays import SAMPLE_RATE, matmul, root
from tfjax.signal.blocks import WORTHWHILE, BlockFilters, apply_filters, principal_axes
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Image, Lengths
from tfjax.signal.scales import CQT_BINS_PER_OCTAVE, CQT_FMIN, cqt_frequencies
from tfjax.signal.tiling import Kernel, run_kernel

HOP = 64
MAX_ATOM = 2**22  # Samples: 87 s at 48 kHz.
BLOCKS_PER_ATOM = 8
NODES = 10  # Window positions computed in a block that has more frames than this.
GUARD = 16  # Resolution widths kept on each side of an octave.
BASIS_FLOOR = 1e-9


class _Octave(NamedTuple):
    filters: BlockFilters  # Outputs run over (window position, real or imaginary, bin).
    bins: int
    interpolation: np.ndarray | None  # (frames in a block, NODES)


def cqt_atoms(
    *,
    sample_rate: float = SAMPLE_RATE,
    bins_per_octave: int = CQT_BINS_PER_OCTAVE,
    fmin: float = CQT_FMIN,
    fmax: float | None = None,
) -> list[np.ndarray]:
    """Each bin's complex atom, `(0.5 + 0.5 cos(2π n / N)) exp(2πi f n / fs) / N` for `|n| <= N / 2`.

    `N = fs / f / (2 ** (1 / bins_per_octave) - 1)` is not rounded. An atom's middle sample is `n = 0`.

    Args:
        sample_rate: The audio's rate, in Hz.
        bins_per_octave: The resolution in frequency.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.

    >>> atoms = cqt_atoms()
    >>> len(atoms), len(atoms[0]), len(atoms[-1])
    (415, 55001, 139)
    """
    centres = cqt_frequencies(sample_rate=sample_rate, bins_per_octave=bins_per_octave, fmin=fmin, fmax=fmax)
    cycles = centres / sample_rate
    atoms = []
    for cycle, length in zip(cycles, _atom_lengths(cycles, bins_per_octave), strict=True):
        n = np.arange(-int(length / 2), int(length / 2) + 1)
        atoms.append(_hann(n, length) * np.exp(2j * np.pi * cycle * n))
    return atoms


@array_function
def cqt(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    bins_per_octave: int = CQT_BINS_PER_OCTAVE,
    fmin: float = CQT_FMIN,
    fmax: float | None = None,
    hop: int = HOP,
) -> Image:
    """The magnitude of the signal's inner product with each of `cqt_atoms`, centred on each frame.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        bins_per_octave: The resolution in frequency.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.
        hop: The samples between frames.

    >>> tone = np.sin(2 * np.pi * cqt_frequencies()[300] * np.arange(16000) / 16000)
    >>> image = cqt(tone)
    >>> image.shape, round(float(image[125, 300]), 2)
    ((251, 415), 0.25)
    """
    return run_kernel(cqt_kernel(sample_rate, bins_per_octave, fmin, fmax, hop), audio, lengths)


def cqt_kernel(sample_rate: float, bins_per_octave: int, fmin: float, fmax: float | None, hop: int) -> Kernel:
    """The CQT of a tile."""
    centres = cqt_frequencies(sample_rate=sample_rate, bins_per_octave=bins_per_octave, fmin=fmin, fmax=fmax)
    return cqt_power_kernel(centres / sample_rate, bins_per_octave, hop).then(root)


def cqt_power_kernel(cycles: np.ndarray, bins_per_octave: int, hop: int) -> Kernel:
    """The squared CQT of a tile, for centres given in cycles a sample."""
    require_count(hop=hop)
    octaves = _design(tuple(cycles), bins_per_octave, hop)
    reach = max(octave.filters.lead for octave in octaves)

    def power(tile: Array, count: int) -> Array:
        return jnp.concatenate([_octave_power(o, tile, reach, count, hop) for o in octaves], axis=-1)

    # The last block of an octave must see what the whole clip would give it, or interpolation meets an edge.
    overhang = max(octave.filters.block - hop for octave in octaves)
    return Kernel(power, hop, reach, reach + overhang + 1, width=4 * len(cycles) + hop)


def _octave_power(octave: _Octave, tile: Array, origin: int, count: int, hop: int) -> Array:
    rows, frames = len(tile), octave.filters.block // hop
    blocks = -(-count // frames)
    parts = apply_filters(octave.filters, tile, origin, blocks)
    if octave.interpolation is not None:
        matrices = jnp.broadcast_to(octave.interpolation, (rows * blocks, frames, NODES))
        parts = matmul(matrices, parts.reshape(rows * blocks, NODES, 2 * octave.bins))
    parts = parts.reshape(rows, blocks * frames, 2, octave.bins)[:, :count]
    return parts[:, :, 0] ** 2 + parts[:, :, 1] ** 2


def _atom_lengths(cycles: np.ndarray, bins_per_octave: int) -> np.ndarray:
    lengths = 1 / cycles / (2 ** (1 / bins_per_octave) - 1)
    if lengths.max() > MAX_ATOM:
        raise InputError(
            f"fmin is too low for bins_per_octave={bins_per_octave}: the longest atom would have "
            f"{lengths.max():.0f} samples, and at most {MAX_ATOM} are allowed"
        )
    return lengths


def _hann(n: np.ndarray, length: np.ndarray | float) -> np.ndarray:
    return np.where(np.abs(n) <= length / 2, np.cos(np.pi * n / length) ** 2 / length, 0)


@functools.lru_cache(maxsize=16)
def _design(cycles: tuple[float, ...], bins_per_octave: int, hop: int) -> list[_Octave]:
    starts = np.arange(len(cycles) - bins_per_octave, 0, -bins_per_octave)[::-1]
    return [_design_octave(part, bins_per_octave, hop) for part in np.split(np.array(cycles), starts)]


def _design_octave(cycles: np.ndarray, bins_per_octave: int, hop: int) -> _Octave:
    lengths = _atom_lengths(cycles, bins_per_octave)
    frames = max(1, round(lengths[0] / BLOCKS_PER_ATOM / hop))
    block, lead = frames * hop, int(lengths[0] / 2)
    positions, interpolation = np.arange(frames, dtype=float) * hop, None
    if frames > NODES:
        nodes = chebyshev.chebpts1(NODES)
        positions = (nodes + 1) / 2 * (block - hop)
        at_frames = chebyshev.chebvander(np.linspace(-1, 1, frames), NODES - 1)
        interpolation = (at_frames @ np.linalg.inv(chebyshev.chebvander(nodes, NODES - 1))).astype(np.float32)

    def weights_at(n: np.ndarray) -> np.ndarray:
        # Only the window moves with the position. The carrier's phase is lost in the magnitude anyway.
        phase = 2 * np.pi * n[..., None, None] * cycles
        carrier = np.stack([np.cos(phase), np.sin(phase)], axis=-2).astype(np.float32)
        windows = _hann((n[..., None] - positions)[..., None].astype(np.float32), lengths.astype(np.float32))
        return (windows[..., None, :] * carrier).reshape(*n.shape, -1)

    taps = 2 * lead + block - hop + 2
    span = -(-taps // block)
    low, high = max(cycles[0] - GUARD / lengths[0], 0), min(cycles[-1] + GUARD / lengths[-1], 0.5)
    rank = 2 * int((high - low) * block) + 12
    if span * rank >= WORTHWHILE * taps:
        return _Octave(BlockFilters(block, lead, None, weights_at(np.arange(taps) - lead)), len(cycles), interpolation)

    phase = 2 * np.pi * np.outer(np.arange(block), np.linspace(low, high, rank))
    tones = np.hstack([np.cos(phase), np.sin(phase)])
    values, vectors = principal_axes(tones.T @ tones, BASIS_FLOOR * block)
    basis = tones @ (vectors / np.sqrt(values))
    # Atoms and basis are smooth, so a fit on a few samples of each cycle holds on all of them.
    fitted = np.unique(np.linspace(0, block - 1, int(6 * high * block) + 2 * rank).round().astype(int))
    pieces = weights_at(np.arange(span)[:, None] * block + fitted - lead)
    weights = (np.linalg.pinv(basis[fitted]).astype(np.float32) @ pieces).reshape(-1, pieces.shape[-1])
    return _Octave(BlockFilters(block, lead, basis.astype(np.float32), weights), len(cycles), interpolation)
