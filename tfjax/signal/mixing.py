"""Mixing at a signal-to-noise ratio."""

import jax.numpy as jnp
from jax import Array
from jaxtyping import ArrayLike, Real

from tfjax.errors import InputError
from tfjax.signal.calling import array_function, require_floating
from tfjax.signal.framing import Audio, Lengths, zero_padding
from tfjax.signal.levels import mean_square, noise_amplitude, unit_power


@array_function
def mix_at_snr(
    audio: Audio,
    noise: Real[Array, "*#batch noise_samples"],
    snr_db: Real[ArrayLike, "*#batch"],
    *,
    lengths: Lengths = None,
) -> Audio:
    """Adds `noise`, scaled so that each clip is `snr_db` above it.

    Both powers are taken over the clip's own `lengths` samples, and its padding comes out as zero. A short
    noise wraps around. No gain can set the ratio where the clip or the noise is silent, so nothing is added.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        noise: `(..., samples)`. Its batch axes broadcast against the audio's.
        snr_db: The ratio in dB: one number, or one for each clip.
        lengths: Each clip's samples, where the batch is padded.

    >>> mix_at_snr(jnp.array([1.0, 1.0]), jnp.array([4.0, -4.0]), 0.0).round(3).tolist()
    [2.0, 0.0]
    """
    require_floating("noise", noise)
    if noise.shape[-1] == 0:
        raise InputError("noise has no samples")
    samples = audio.shape[-1]
    noise = jnp.tile(noise, -(-samples // noise.shape[-1]))[..., :samples]
    noise = zero_padding(jnp.broadcast_to(noise, audio.shape).astype(audio.dtype), lengths)
    gain = noise_amplitude(mean_square(audio, lengths), jnp.asarray(snr_db))
    return zero_padding(audio, lengths) + gain[..., None] * unit_power(noise, lengths)
