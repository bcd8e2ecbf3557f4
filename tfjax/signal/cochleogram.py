"""The cochleogram: the energy of each gammatone band, frame by frame."""

import functools
import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.errors import require_count
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.band_energy import BandEnergy, block_energies, design_band_energy
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Image, Lengths
from tfjax.signal.gammatone import band_groups, gammatone_decays, gammatone_taps, weakest_response
from tfjax.signal.scales import GAMMATONE_BANDS, GAMMATONE_FMIN, cochleogram_frequencies
from tfjax.signal.tiling import Kernel, run_kernel

HOP = 80
WINDOW_LENGTH = 400
GROUPS = 8
TIME_CONSTANTS = 28  # By then a click's ringing has fallen by 155 dB.
BLOCK_TIME_CONSTANTS, LONGEST_BLOCK = 7, 320
ENERGY_FLOOR = 1.2e-6  # It keeps a band that is 60 dB below the loudest within about half a decibel.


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

    The filters are `gammatone_filters`. They are causal, and ring on past the clip's end. A band is within 1 dB of
    that wherever it is within 60 dB of its frame's peak.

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
    return run_kernel(cochleogram_kernel(sample_rate, bands, fmin, fmax, window_length, hop), audio, lengths)


def cochleogram_kernel(
    sample_rate: float, bands: int, fmin: float, fmax: float | None, window_length: int, hop: int
) -> Kernel:
    """The band energies of a tile."""
    require_count(window_length=window_length, hop=hop)
    centres = cochleogram_frequencies(sample_rate=sample_rate, bands=bands, fmin=fmin, fmax=fmax)
    groups = _design(tuple(centres), sample_rate, window_length, hop)
    lead = max(group.filters.lead for group in groups)

    def energies(tile: Array, count: int) -> Array:
        sums = [_frame_energies(group, tile, lead, count, window_length, hop) for group in groups]
        return jnp.concatenate(sums, axis=-1) / window_length

    width = sum(hop // group.filters.block * group.rank * group.bands for group in groups) + hop
    return Kernel(energies, hop, lead + window_length // 2, window_length - window_length // 2, width)


def _frame_energies(group: BandEnergy, tile: Array, origin: int, count: int, window_length: int, hop: int) -> Array:
    """A frame is some whole blocks and the head of the next."""
    (whole, head), stride = divmod(window_length, group.filters.block), hop // group.filters.block
    blocks, heads = block_energies(group, tile, origin, (count - 1) * stride + whole + bool(head))
    if not whole:
        return heads[:, ::stride]
    sums = _moving_sum(blocks, whole, stride, count)
    return sums + heads[:, whole::stride] if head else sums


def _moving_sum(blocks: Array, size: int, stride: int, count: int) -> Array:
    if size > 32:
        return lax.reduce_window(blocks, 0.0, lax.add, (1, size, 1), (1, stride, 1), "VALID")[:, :count]
    return functools.reduce(jnp.add, (blocks[:, j::stride][:, :count] for j in range(size)))


def _block_size(best: float, window_length: int, hop: int) -> int:
    """The divisor of the hop nearest the best size, preferring one that divides the window too."""
    divisors = [d for d in range(1, min(hop, LONGEST_BLOCK) + 1) if hop % d == 0]
    return min(divisors, key=lambda d: abs(math.log(d / best)) + 0.5 * bool(window_length % d))


@functools.lru_cache(maxsize=16)
def _design(centres: tuple[float, ...], sample_rate: float, window_length: int, hop: int) -> list[BandEnergy]:
    floor = ENERGY_FLOOR * weakest_response(np.array(centres), sample_rate)
    decays = gammatone_decays(np.array(centres), sample_rate)
    # Every filter has taps for the whole past: a filter that was cut short would have a far higher rank.
    size = int(TIME_CONSTANTS * decays[0]) + 2 * LONGEST_BLOCK
    bank = np.stack([gammatone_taps(centre, sample_rate, size) for centre in centres])
    loudest, designs = np.abs(bank).max(axis=0), []
    for group in band_groups(len(centres), GROUPS):
        decay = decays[group[0]]
        block, past = _block_size(BLOCK_TIME_CONSTANTS * decay, window_length, hop), int(TIME_CONSTANTS * decay)
        designs.append(design_band_energy(bank[group], loudest, past, block, window_length % block, floor))
    return designs
