"""Mel and gammatone cepstral coefficients, and their differences over time."""

import numpy as np
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float

from tfjax.errors import InputError, require_count
from tfjax.signal import cochleogram as cochlea
from tfjax.signal.arrays import SAMPLE_RATE, matmul
from tfjax.signal.bands import MEL_BANDS, MEL_HOP, MEL_N_FFT, mel_kernel
from tfjax.signal.calling import ContinuousPositive, array_function
from tfjax.signal.decibels import RANGE_DB, power_to_db
from tfjax.signal.framing import Audio, Image, Lengths, frame_count, neighbours, zero_padded_frames
from tfjax.signal.scales import GAMMATONE_BANDS, GAMMATONE_FMIN
from tfjax.signal.tiling import run_kernel

COEFFICIENTS = 20


@array_function
def mfcc(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    coefficients: int = COEFFICIENTS,
    n_fft: int = MEL_N_FFT,
    hop: int = MEL_HOP,
    bands: int = MEL_BANDS,
    fmin: float = 0.0,
    fmax: float | None = None,
    range_db: ContinuousPositive = RANGE_DB,
) -> Image:
    """The orthonormal DCT of `mel_spectrogram` in decibels, floored 80 dB below the clip's own peak.

    It is `librosa.feature.mfcc(y=audio, sr=sample_rate).T`.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        coefficients: How many to keep, from the zeroth.
        n_fft: The samples in a frame.
        hop: The samples between frames.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.
        range_db: How far below the clip's peak the floor lies. It can be learnt, also for each band.

    >>> mfcc(np.ones(16000), coefficients=13).shape
    (32, 13)
    """
    power = run_kernel(mel_kernel(sample_rate, n_fft, hop, bands, fmin, fmax), audio, lengths)
    return _cepstra(power, lengths, hop, coefficients, range_db)


@array_function
def gtcc(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    coefficients: int = COEFFICIENTS,
    window_length: int = cochlea.WINDOW_LENGTH,
    hop: int = cochlea.HOP,
    bands: int = GAMMATONE_BANDS,
    fmin: float = GAMMATONE_FMIN,
    fmax: float | None = None,
    range_db: ContinuousPositive = RANGE_DB,
) -> Image:
    """As `mfcc`, from the energies of `cochleogram`.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        coefficients: How many to keep, from the zeroth.
        window_length: The samples that a frame's energy is averaged over.
        hop: The samples between frames.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        fmax: The top of the range, in Hz. None is Nyquist.
        range_db: How far below the clip's peak the floor lies. It can be learnt, also for each band.
    """
    energy = run_kernel(cochlea.cochleogram_kernel(sample_rate, bands, fmin, fmax, window_length, hop), audio, lengths)
    return _cepstra(energy, lengths, hop, coefficients, range_db)


@array_function
def deltas(image: Image, *, lengths: Lengths = None) -> Image:
    """Half the difference between each frame's neighbours. A clip's first and last frames repeat outwards.

    Args:
        image: `(..., frames, bins)`.
        lengths: Each clip's frames, where the batch is padded.
    """
    before, after = neighbours(image, lengths)
    return zero_padded_frames((after - before) / 2, lengths)


def _cepstra(
    power: Image, lengths: Lengths, hop: int, coefficients: int, range_db: ArrayLike
) -> Float[Array, "*batch frames kept"]:
    bands = power.shape[-1]
    require_count(coefficients=coefficients)
    if coefficients > bands:
        raise InputError(f"coefficients={coefficients} must be at most bands, {bands}")
    frames = None if lengths is None else frame_count(lengths, hop)
    order = np.arange(coefficients)
    dct = np.cos(np.pi * np.outer(np.arange(bands) + 0.5, order) / bands) * np.sqrt((1 + (order > 0)) / bands)
    return matmul(power_to_db(power, lengths=frames, range_db=range_db), dct.astype(power.dtype))
