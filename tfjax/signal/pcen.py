"""Per-channel energy normalisation (Wang et al., 2017)."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.errors import InputError, require_positive
from tfjax.signal.arrays import SAMPLE_RATE, array_function, matmul
from tfjax.signal.bands import MEL_HOP
from tfjax.signal.framing import Image, Lengths, zero_padded_frames

BLOCK = 32  # Frames smoothed by one matrix product.


@array_function
def pcen(
    image: Image,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    hop: int = MEL_HOP,
    time_constant: float = 0.4,
    gain: float = 0.98,
    bias: float = 2.0,
    power: float = 0.5,
    eps: float = 1e-6,
) -> Image:
    """`(S / (eps + M) ** gain + bias) ** power - bias ** power`, where `M` is `S` smoothed over time.

    It is `librosa.pcen(image.T, sr=sample_rate, hop_length=hop).T`. As there, `M` starts from 1, and the
    defaults suit magnitudes of audio scaled to ±2³¹.

    Args:
        image: `(..., frames, bins)`.
        lengths: Each clip's frames, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        hop: The samples between frames.
        time_constant: The smoother's memory, in seconds.
        gain: The exponent of the smoothed energy that divides the image.
        bias: Added before the compression.
        power: The exponent of the compression.
        eps: Keeps the divisor above zero.

    >>> pcen(np.zeros((5, 3))).max().item()
    0.0
    """
    require_positive(sample_rate=sample_rate, hop=hop, time_constant=time_constant, bias=bias, power=power, eps=eps)
    if not gain >= 0:
        raise InputError(f"gain={gain} must be at least 0")
    image = zero_padded_frames(image, lengths)
    frames = time_constant * sample_rate / hop
    smooth = _smoothed(image, (math.sqrt(1 + 4 * frames**2) - 1) / (2 * frames**2))
    normalised = image * jnp.exp(-gain * jnp.log(eps + smooth))
    if power == 0.5:  # The same, without the cancellation and without two slow functions.
        return normalised / (jnp.sqrt(normalised + bias) + math.sqrt(bias))
    return bias**power * jnp.expm1(power * jnp.log1p(normalised / bias))


def _smoothed(image: Array, share: float) -> Array:
    """`M[t] = (1 - share) M[t - 1] + share S[t]`. Only the blocks' last frames are found one after another."""
    *batch, frames, bins = image.shape
    blocks = jnp.pad(image, [(0, 0)] * len(batch) + [(0, -frames % BLOCK), (0, 0)]).reshape(*batch, -1, BLOCK, bins)
    lags = np.arange(BLOCK)[:, None] - np.arange(BLOCK)
    response = np.tril(share * (1 - share) ** np.abs(lags)).astype(image.dtype)
    within = matmul(jnp.broadcast_to(response, (*blocks.shape[:-2], BLOCK, BLOCK)), blocks)
    decay = ((1 - share) ** np.arange(1, BLOCK + 1)).astype(image.dtype)
    ends = jnp.moveaxis(within[..., -1, :], -2, 0)
    _, starts = lax.scan(lambda state, end: (end + decay[-1] * state, state), jnp.ones_like(ends[0]), ends)
    smooth = within + decay[:, None] * jnp.moveaxis(starts, 0, -2)[..., None, :]
    return smooth.reshape(*batch, -1, bins)[..., :frames, :]
