"""The FIR gammatone filter bank."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Lengths
from tfjax.signal.scales import GAMMATONE_BANDS, GAMMATONE_FMIN, cochleogram_frequencies, gammatone_bandwidths
from tfjax.signal.tiling import Kernel, run_kernel

TIME_CONSTANTS = 19  # The envelope's tail past this many holds under 1e-5 of its area.


def gammatone_taps(centre: float, sample_rate: float, time_constants: float = TIME_CONSTANTS) -> np.ndarray:
    """One filter's impulse response, as long as its own decay needs, with unit gain at `centre`."""
    decay = 2 * np.pi * gammatone_bandwidths(np.asarray(centre))
    t = np.arange(int(time_constants * sample_rate / decay) + 2) / sample_rate
    taps = t**3 * np.cos(2 * np.pi * centre * t) * np.exp(-decay * t)
    return taps / np.abs(np.sum(taps * np.exp(-2j * np.pi * centre * t)))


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

    For the energy in each band, `cochleogram` is many times faster.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.
    """
    from scipy.fft import next_fast_len  # Slow to import, and needed nowhere else.

    filters = gammatone_filters(sample_rate=sample_rate, bands=bands, fmin=fmin, fmax=fmax)
    past = filters.shape[1] - 1

    def convolve(tile: Array, count: int) -> Array:
        size = next_fast_len(tile.shape[1], real=True)
        spectra = jnp.fft.rfft(tile, size)[:, None] * np.fft.rfft(filters.astype(tile.dtype), size)
        return jnp.fft.irfft(spectra, size)[..., past : past + count].mT

    return run_kernel(Kernel(convolve, 1, past, 1, width=5 * bands, per_sample=True), audio, lengths)
