"""Per-channel energy normalisation (Wang et al., 2017)."""

import jax.numpy as jnp
from jax import Array, lax

from tfjax.errors import require_positive
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.bands import MEL_HOP
from tfjax.signal.calling import ContinuousNonNegative, ContinuousPositive, array_function, per_band
from tfjax.signal.framing import Image, Lengths, zero_padded_frames


@array_function
def pcen(
    image: Image,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    hop: int = MEL_HOP,
    time_constant: ContinuousPositive = 0.4,
    gain: ContinuousNonNegative = 0.98,
    bias: ContinuousPositive = 2.0,
    power: ContinuousPositive = 0.5,
    eps: ContinuousPositive = 1e-6,
) -> Image:
    """`(S / (eps + M) ** gain + bias) ** power - bias ** power`, where `M` is `S` smoothed over time.

    It is `librosa.pcen(image.T, sr=sample_rate, hop_length=hop).T`. As there, `M` starts from 1, and the
    defaults suit magnitudes of audio scaled to ±2³¹. The last five options can be learnt: each is a number, or one for
    each bin.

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

    >>> pcen(jnp.zeros((5, 3))).max().item()
    0.0
    """
    require_positive(sample_rate=sample_rate, hop=hop)
    is_root = isinstance(power, float) and power == 0.5
    time_constant, gain, bias, power, eps = per_band(
        image.shape[-1], time_constant=time_constant, gain=gain, bias=bias, power=power, eps=eps
    )
    image = zero_padded_frames(image, lengths)
    share = 2 / (1 + jnp.hypot(1, 2 * time_constant * sample_rate / hop))
    normalised = image * jnp.exp(-gain * jnp.log(eps + _smoothed(image, share.astype(image.dtype))))
    if is_root:  # The same, without two slow functions.
        return normalised / (jnp.sqrt(normalised + bias) + jnp.sqrt(bias))
    return bias**power * jnp.expm1(power * jnp.log1p(normalised / bias))


def _smoothed(image: Array, share: Array) -> Array:
    """`M[t] = (1 - share) M[t - 1] + share S[t]`, from 1."""

    def step(smooth: Array, frame: Array) -> tuple[Array, Array]:
        smooth = (1 - share) * smooth + share * frame
        return smooth, smooth

    frames = jnp.moveaxis(image, -2, 0)
    return jnp.moveaxis(lax.scan(step, jnp.ones_like(frames, shape=frames.shape[1:]), frames)[1], 0, -2)
