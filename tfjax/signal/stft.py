"""The short-time Fourier transform and the spectrogram."""

import numpy as np
from jax import Array
from jaxtyping import Complex

from tfjax.errors import require_choice, require_count
from tfjax.signal.arrays import root
from tfjax.signal.calling import array_function
from tfjax.signal.fourier import rfft
from tfjax.signal.framing import Audio, Image, Lengths, cut_frames
from tfjax.signal.scales import N_FFT
from tfjax.signal.tiling import Kernel, run_kernel

HOP = 64
WINDOW = "hamming"
COSINE_WINDOWS = {"hamming": (0.54, 0.46), "hann": (0.5, 0.5), "blackman": (0.42, 0.5, 0.08), "boxcar": (1,)}


def cosine_window(window: str, n_fft: int) -> np.ndarray:
    """A periodic window, by its name."""
    require_count(2, n_fft=n_fft)
    require_choice("window", window, COSINE_WINDOWS)
    phase = 2 * np.pi * np.arange(n_fft) / n_fft - np.pi
    return np.sum([a * np.cos(k * phase) for k, a in enumerate(COSINE_WINDOWS[window])], axis=0)


def stft_kernel(n_fft: int, hop: int, window: str) -> Kernel:
    """The complex spectra of a tile."""
    taper = cosine_window(window, n_fft)
    require_count(hop=hop)

    def spectra(tile: Array, count: int) -> Array:
        return rfft(cut_frames(tile, n_fft, hop, count, taper.astype(tile.dtype)))

    return Kernel(spectra, hop, n_fft // 2, n_fft - n_fft // 2, width=4 * n_fft + hop)


def power_kernel(n_fft: int, hop: int, window: str) -> Kernel:
    """The squared magnitudes of a tile's spectra."""
    return stft_kernel(n_fft, hop, window).then(lambda spectra: spectra.real**2 + spectra.imag**2)


def spectrogram_kernel(n_fft: int, hop: int, window: str) -> Kernel:
    """The magnitudes of a tile's spectra."""
    return power_kernel(n_fft, hop, window).then(root)


@array_function
def stft(
    audio: Audio, *, lengths: Lengths = None, n_fft: int = N_FFT, hop: int = HOP, window: str = WINDOW
) -> Complex[Array, "*batch frames bins"]:
    """The unscaled DFT of `n_fft` samples around every `hop`-th sample, under a periodic window.

    Sizes are in samples, so the sample rate matters only to `spectrogram_frequencies`.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        n_fft: The samples in a frame.
        hop: The samples between frames.
        window: "hamming", "hann", "blackman" or "boxcar".
    """
    return run_kernel(stft_kernel(n_fft, hop, window), audio, lengths)


@array_function
def spectrogram(
    audio: Audio, *, lengths: Lengths = None, n_fft: int = N_FFT, hop: int = HOP, window: str = WINDOW
) -> Image:
    """The magnitude of `stft` (McLoughlin et al., 2020, equation 1).

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        n_fft: The samples in a frame.
        hop: The samples between frames.
        window: "hamming", "hann", "blackman" or "boxcar".

    >>> tone = np.sin(2 * np.pi * 1000 * np.arange(16000) / 16000)
    >>> image = spectrogram(tone)
    >>> image.shape, int(image[125].argmax())
    ((251, 513), 64)
    """
    return run_kernel(spectrogram_kernel(n_fft, hop, window), audio, lengths)
