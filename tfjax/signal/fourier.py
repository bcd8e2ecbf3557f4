"""The real FFT and its inverse, in a form that keeps a batch sharded.

Before jax 0.12, the compiler gathers a batch onto every device to take its FFT. It does split a matrix product.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.signal.arrays import matmul
from tfjax.signal.sharding import automatic_shards

LARGEST_MATRIX = 4096


def rfft(signal: Array, size: int | None = None) -> Array:
    """`jnp.fft.rfft` of the last axis."""
    size = size or signal.shape[-1]
    if not _would_gather(signal, size):
        return jnp.fft.rfft(signal, size)
    signal = signal[..., :size]
    dft = np.fft.rfft(np.eye(signal.shape[-1], dtype=signal.dtype), size)
    return lax.complex(matmul(signal, dft.real), matmul(signal, dft.imag))


def irfft(spectra: Array, size: int) -> Array:
    """`jnp.fft.irfft` of the last axis."""
    if not _would_gather(spectra, size):
        return jnp.fft.irfft(spectra, size)
    bins = np.eye(spectra.shape[-1], dtype=spectra.dtype)
    return matmul(spectra.real, np.fft.irfft(bins, size)) + matmul(spectra.imag, np.fft.irfft(1j * bins, size))


def _would_gather(array: Array, size: int) -> bool:
    return automatic_shards(array) > 1 and jax.__version_info__ < (0, 12) and size <= LARGEST_MATRIX
