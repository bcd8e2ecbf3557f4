"""The mel spectrogram and the gammatone-like spectrogram: an STFT weighted into bands."""

import numpy as np

from tfjax.errors import require_count
from tfjax.signal.arrays import SAMPLE_RATE, matmul, weigh
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Image, Lengths
from tfjax.signal.gammatone import gammatone_filters
from tfjax.signal.scales import spectrogram_frequencies, upper_edge
from tfjax.signal.stft import power_kernel, spectrogram_kernel
from tfjax.signal.tiling import Kernel, run_kernel

MEL_N_FFT, MEL_HOP, MEL_BANDS = 2048, 512, 128  # librosa's
CENTRIST_RATE = 48_000
_LOG_STEP = np.log(6.4) / 27  # Slaney's scale: 15 linear mels up to 1 kHz, then 27 for each factor of 6.4.


def _mel_edges(sample_rate: float, bands: int, fmin: float, fmax: float | None) -> np.ndarray:
    require_count(bands=bands)
    ends = (fmin, upper_edge(sample_rate, fmin, fmax))
    low, high = (f * 0.015 if f < 1000 else 15 + np.log(f / 1000) / _LOG_STEP for f in ends)
    mels = np.linspace(low, high, bands + 2)
    return np.where(mels < 15, mels / 0.015, 1000 * np.exp((mels - 15) * _LOG_STEP))


def mel_filters(
    hertz: np.ndarray, sample_rate: float, bands: int, fmin: float = 0.0, fmax: float | None = None
) -> np.ndarray:
    """`(frequencies, bands)`: triangles of unit area, taken at `hertz`."""
    edges = _mel_edges(sample_rate, bands, fmin, fmax)
    triangles = [np.interp(hertz, edges[k : k + 3], [0, 2 / (edges[k + 2] - edges[k]), 0]) for k in range(bands)]
    return np.stack(triangles, axis=1)


def mel_frequencies(
    *, sample_rate: float = SAMPLE_RATE, bands: int = MEL_BANDS, fmin: float = 0.0, fmax: float | None = None
) -> np.ndarray:
    """The centres of the bands of `mel_spectrogram`, in Hz.

    Args:
        sample_rate: The audio's rate, in Hz.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.
    """
    return _mel_edges(sample_rate, bands, fmin, fmax)[1:-1]


@array_function
def mel_spectrogram(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    n_fft: int = MEL_N_FFT,
    hop: int = MEL_HOP,
    bands: int = MEL_BANDS,
    fmin: float = 0.0,
    fmax: float | None = None,
) -> Image:
    """Power under a Hann window, in triangular bands of unit area on Slaney's mel scale.

    It is `librosa.feature.melspectrogram(y=audio, sr=sample_rate).T`.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        n_fft: The samples in a frame.
        hop: The samples between frames.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.

    >>> mel_spectrogram(np.zeros(16000), n_fft=400, hop=160, bands=40).shape
    (101, 40)
    """
    return run_kernel(mel_kernel(sample_rate, n_fft, hop, bands, fmin, fmax), audio, lengths)


def mel_kernel(sample_rate: float, n_fft: int, hop: int, bands: int, fmin: float, fmax: float | None) -> Kernel:
    """The mel spectrogram of a tile."""
    weights = mel_filters(spectrogram_frequencies(sample_rate=sample_rate, n_fft=n_fft), sample_rate, bands, fmin, fmax)
    return power_kernel(n_fft, hop, "hann").then(lambda power: weigh(power, weights))


@array_function
def gammatone_spectrogram(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = CENTRIST_RATE,
    n_fft: int = 1200,
    hop: int = 480,
    bands: int = 50,
    fmin: float = 100.0,
    fmax: float | None = None,
) -> Image:
    """FFT magnitudes under a Hann window, weighted by the magnitude responses of `gammatone_filters`.

    The defaults are those of Ren et al. (2016), at 48 kHz. The bands lie at `cochleogram_frequencies`.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        n_fft: The samples in a frame.
        hop: The samples between frames.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.
    """
    return run_kernel(gammatone_spectrogram_kernel(sample_rate, n_fft, hop, bands, fmin, fmax), audio, lengths)


def gammatone_spectrogram_kernel(
    sample_rate: float, n_fft: int, hop: int, bands: int, fmin: float, fmax: float | None
) -> Kernel:
    """The gammatone-like spectrogram of a tile."""
    kernel = spectrogram_kernel(n_fft, hop, "hann")
    filters = gammatone_filters(sample_rate=sample_rate, bands=bands, fmin=fmin, fmax=fmax)
    finer = -(-filters.shape[1] // n_fft)
    weights = np.abs(np.fft.rfft(filters, finer * n_fft))[:, ::finer][:, : n_fft // 2 + 1].T
    return kernel.then(lambda magnitudes: matmul(magnitudes, weights.astype(magnitudes.dtype)))
