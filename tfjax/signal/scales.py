"""Frequency scales: where each transform's bins lie, in Hz."""

import numpy as np

from tfjax.errors import InputError, require_count, require_positive
from tfjax.signal.arrays import SAMPLE_RATE

N_FFT = 1024
GAMMATONE_BANDS = 128
GAMMATONE_FMIN = 10.0
CQT_BINS_PER_OCTAVE = 48
CQT_FMIN = 20.0
ERB_SLOPE = 0.00437


def upper_edge(sample_rate: float, fmin: float, fmax: float | None) -> float:
    """Checks a frequency range and returns its top, which is Nyquist by default."""
    require_positive(sample_rate=sample_rate)
    nyquist = sample_rate / 2
    top = nyquist if fmax is None else fmax
    if not 0 < top <= nyquist:
        raise InputError(f"fmax={fmax} must be above 0 and at most Nyquist, {nyquist:g} Hz")
    if not 0 <= fmin < top:
        raise InputError(f"fmin={fmin} must be at least 0 and below fmax, {top:g} Hz")
    return float(top)


def spectrogram_frequencies(*, sample_rate: float = SAMPLE_RATE, n_fft: int = N_FFT) -> np.ndarray:
    """The frequencies of the bins of `stft` and `spectrogram`.

    Args:
        sample_rate: The audio's rate, in Hz.
        n_fft: The samples in a frame.

    >>> spectrogram_frequencies(sample_rate=8000, n_fft=8)
    array([   0., 1000., 2000., 3000., 4000.])
    """
    require_positive(sample_rate=sample_rate)
    require_count(n_fft=n_fft)
    return np.fft.rfftfreq(n_fft, 1 / sample_rate)


def cochleogram_frequencies(
    *,
    sample_rate: float = SAMPLE_RATE,
    bands: int = GAMMATONE_BANDS,
    fmin: float = GAMMATONE_FMIN,
    fmax: float | None = None,
) -> np.ndarray:
    """Gammatone centres, equally spaced in `log(1 + 0.00437 f)` from `fmin` up to `fmax`, which is excluded.

    Args:
        sample_rate: The audio's rate, in Hz.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.
    """
    require_count(bands=bands)
    low, high = np.log1p(ERB_SLOPE * np.array([fmin, upper_edge(sample_rate, fmin, fmax)]))
    return np.expm1(np.linspace(low, high, bands, endpoint=False)) / ERB_SLOPE


def gammatone_bandwidths(centres: np.ndarray) -> np.ndarray:
    """The decay parameter `b`, in Hz: 1.019 equivalent rectangular bandwidths."""
    return np.asarray(1.019 * 24.7 * (ERB_SLOPE * centres + 1))


def cqt_frequencies(
    *,
    sample_rate: float = SAMPLE_RATE,
    bins_per_octave: int = CQT_BINS_PER_OCTAVE,
    fmin: float = CQT_FMIN,
    fmax: float | None = None,
) -> np.ndarray:
    """The CQT's centres, `fmin * 2 ** (k / bins_per_octave)`, below `fmax`.

    Args:
        sample_rate: The audio's rate, in Hz.
        bins_per_octave: The resolution in frequency.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.

    >>> cqt_frequencies(bins_per_octave=1, fmin=1000)
    array([1000., 2000., 4000.])
    """
    require_count(bins_per_octave=bins_per_octave)
    require_positive(fmin=fmin)
    top = upper_edge(sample_rate, fmin, fmax)
    centres = fmin * 2 ** (np.arange(int(bins_per_octave * np.log2(top / fmin)) + 2) / bins_per_octave)
    return centres[centres < top]
