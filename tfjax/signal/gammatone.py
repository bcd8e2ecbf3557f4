"""The FIR gammatone filter bank."""

import functools

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.blocks import BlockFilters, apply_filters, factored, toeplitz
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Lengths
from tfjax.signal.scales import GAMMATONE_BANDS, GAMMATONE_FMIN, cochleogram_frequencies, gammatone_bandwidths
from tfjax.signal.tiling import Kernel, run_kernel

TIME_CONSTANTS = 19  # The envelope's tail past this many holds under 1e-5 of its area.
WIDEST_GROUP = 32
GROUPS, BLOCK = 4, 32
ERROR_FLOOR = 1e-10  # An energy, which leaves the outputs within 1e-5.
LEAST_EXPONENT = 200  # Denormal numbers would slow the designs down.


def gammatone_decays(centres: np.ndarray, sample_rate: float) -> np.ndarray:
    """Each envelope's time constant, in samples."""
    return np.asarray(sample_rate / (2 * np.pi * gammatone_bandwidths(centres)))


def gammatone_taps(centre: float, sample_rate: float, size: int | None = None) -> np.ndarray:
    """One filter's impulse response, with unit gain at `centre`. By default it is as long as its own decay needs."""
    decay = gammatone_decays(np.asarray(centre), sample_rate)
    n = np.arange(size or int(TIME_CONSTANTS * decay) + 2, dtype=float)
    phase = 2 * np.pi * centre / sample_rate * n
    taps = n**3 * np.cos(phase) * np.exp(np.maximum(-n / decay, -LEAST_EXPONENT))
    return taps / np.abs(np.sum(taps * np.exp(-1j * phase)))


def weakest_response(centres: np.ndarray, sample_rate: float) -> float:
    """The bank's energy response to the tone that it hears worst, up to 1.

    Errors are relative to the whole output. Where the bank has a gap, the output may be all skirts, and those
    must then be kept.
    """
    tones = np.concatenate([[0, sample_rate / 2], (centres[1:] + centres[:-1]) / 2])
    responses = (1 + ((tones[:, None] - centres) / gammatone_bandwidths(centres)) ** 2) ** -4
    return min(float(np.linalg.norm(responses, axis=1).min()), 1.0)


def band_groups(bands: int, groups: int) -> list[np.ndarray]:
    """Neighbouring bands, which share their matrix products. A very large bank has more than `groups`."""
    return np.array_split(np.arange(bands), max(min(groups, bands), bands // WIDEST_GROUP))


def gammatone_filters(
    *,
    sample_rate: float = SAMPLE_RATE,
    bands: int = GAMMATONE_BANDS,
    fmin: float = GAMMATONE_FMIN,
    fmax: float | None = None,
) -> np.ndarray:
    """The `(bands, taps)` impulse responses `t³ cos(2π fc t) exp(-2π b t)`, each with unit gain at `fc`.

    Args:
        sample_rate: The audio's rate, in Hz.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.

    >>> gammatone_filters().shape
    (128, 1843)
    """
    centres = cochleogram_frequencies(sample_rate=sample_rate, bands=bands, fmin=fmin, fmax=fmax)
    return _bank(centres.tolist(), sample_rate)


def _bank(centres: list[float], sample_rate: float) -> np.ndarray:
    filters = [gammatone_taps(centre, sample_rate) for centre in centres]
    return np.stack([np.pad(taps, (0, len(filters[0]) - len(taps))) for taps in filters])


@array_function
def gammatone_bank(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    bands: int = GAMMATONE_BANDS,
    fmin: float = GAMMATONE_FMIN,
    fmax: float | None = None,
) -> Float[Array, "*batch samples bands"]:
    """The output of each of the causal `gammatone_filters`, at the full rate.

    For the energy in each band, `cochleogram` is several times faster.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.
    """
    return run_kernel(gammatone_kernel(sample_rate, bands, fmin, fmax), audio, lengths)


def gammatone_kernel(sample_rate: float, bands: int, fmin: float, fmax: float | None) -> Kernel:
    """The filters' outputs over a tile."""
    centres = cochleogram_frequencies(sample_rate=sample_rate, bands=bands, fmin=fmin, fmax=fmax)
    groups = _design(tuple(centres), sample_rate)
    lead = max(filters.lead for filters in groups)

    def outputs(tile: Array, count: int) -> Array:
        blocks = -(-count // BLOCK)
        parts = [apply_filters(filters, tile, lead, blocks) for filters in groups]
        parts = [part.reshape(len(tile), blocks * BLOCK, part.shape[-1] // BLOCK) for part in parts]
        return jnp.concatenate(parts, axis=-1)[:, :count]

    return Kernel(outputs, 1, lead, 1, width=2 * bands, per_sample=True)


@functools.lru_cache(maxsize=16)
def _design(centres: tuple[float, ...], sample_rate: float) -> list[BlockFilters]:
    designs, floor = [], ERROR_FLOOR * weakest_response(np.array(centres), sample_rate)
    for group in band_groups(len(centres), GROUPS):
        taps = _bank([centres[band] for band in group], sample_rate)
        past = taps.shape[1] - 1
        matrices = toeplitz(taps, past, BLOCK)
        designs.append(factored(np.concatenate(matrices.swapaxes(0, 1)), past, BLOCK, floor))
    return designs
