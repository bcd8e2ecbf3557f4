"""The inverse of the short-time Fourier transform."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Inexact

from tfjax.errors import InputError, require_count
from tfjax.signal.arrays import divide
from tfjax.signal.calling import array_function
from tfjax.signal.fourier import irfft
from tfjax.signal.framing import Lengths, inside, overlap_add, pad_samples
from tfjax.signal.stft import HOP, WINDOW, cosine_window

LEAST_COVER = 1e-8  # A sample whose squared windows sum to less is lost in rounding.


@array_function
def istft(
    spectra: Inexact[Array, "*batch frames bins"],
    *,
    lengths: Lengths = None,
    length: int | None = None,
    n_fft: int | None = None,
    hop: int = HOP,
    window: str = WINDOW,
) -> Float[Array, "*batch samples"]:
    """The signal whose `stft` is nearest to `spectra`, by weighted overlap-add (Griffin and Lim, 1984).

    So `istft(stft(x), length=x.shape[-1])` is `x`. A sample that no frame reaches is zero.

    Args:
        spectra: `(..., frames, bins)`, complex, as `stft` gives them.
        lengths: Each clip's frames, where the batch is padded.
        length: The samples to return. None stops at the last frame's centre, which is up to `hop - 1` samples short.
        n_fft: The samples in a frame. None takes the even size that gives these bins.
        hop: The samples between frames.
        window: The window that `stft` used.

    >>> from tfjax import stft
    >>> ramp = np.linspace(-1, 1, 1000)
    >>> np.allclose(istft(stft(ramp), length=1000), ramp, atol=1e-5)
    True
    """
    if not jnp.iscomplexobj(spectra):
        raise InputError(f"spectra have dtype {spectra.dtype}; they must be complex, as stft gives them")
    count, bins = spectra.shape[-2:]
    n_fft = 2 * (bins - 1) if n_fft is None else n_fft
    taper = cosine_window(window, n_fft).astype(spectra.real.dtype)
    require_count(hop=hop)
    length = (count - 1) * hop if length is None else length
    require_count(0, length=length)
    if bins != n_fft // 2 + 1:
        raise InputError(f"spectra have {bins} bins on their last axis, and n_fft={n_fft} gives {n_fft // 2 + 1}")
    if np.pad(taper**2, (0, -n_fft % hop)).reshape(-1, hop).sum(axis=0).min() < LEAST_COVER:
        raise InputError(f"hop={hop} leaves gaps between {window} windows of {n_fft} samples, so nothing inverts it")

    own = inside(count, lengths)[..., None]
    signal = overlap_add(irfft(jnp.where(own, spectra, 0), n_fft) * taper, hop)
    cover = overlap_add(own * taper**2, hop)
    audio = divide(signal, jnp.where(cover < LEAST_COVER, 0, cover))[..., n_fft // 2 :]
    return pad_samples(audio[..., :length], 0, max(length - audio.shape[-1], 0))
