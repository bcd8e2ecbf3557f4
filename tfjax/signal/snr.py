"""Estimates a clip's signal-to-noise ratio from the clip alone."""

from typing import Literal, get_args

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tfjax.errors import require_choice, require_count, require_positive
from tfjax.signal.arrays import SAMPLE_RATE, divide
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Lengths, zero_padding
from tfjax.signal.levels import mean_square

Method = Literal["quietest", "lead-in"]
METHODS = get_args(Method)
LOWEST_DB, HIGHEST_DB = -20, 80


@array_function
def estimate_snr(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    method: str = METHODS[0],
    noise_seconds: float = 0.06,
    steps: int = 6,
) -> Float[Array, "*batch"]:
    """Takes 60 ms of the clip as noise alone, and the rest of the clip's power as signal. In dB, from -20 to 80.

    "lead-in" takes the first 60 ms, as Ren et al. (2016) do. "quietest" takes the quietest 60 ms anywhere in
    the clip, so it needs no silent lead-in. A clip shorter than that is all noise.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        method: "quietest" or "lead-in".
        noise_seconds: The length of the stretch that is taken as noise.
        steps: The quietest stretch is sought in steps of one part in this many.

    >>> loud_then_quiet = jnp.concatenate([jnp.ones(8000), jnp.full(8000, 0.01)])
    >>> round(float(estimate_snr(loud_then_quiet))), round(float(estimate_snr(loud_then_quiet, method="lead-in")))
    (37, -20)
    """
    require_choice("method", method, METHODS)
    require_positive(sample_rate=sample_rate, noise_seconds=noise_seconds)
    require_count(steps=steps)
    *batch, samples = audio.shape
    step = max(1, round(noise_seconds * sample_rate / steps))
    blocks = steps if method == "lead-in" else max(samples // step, steps)
    head = zero_padding(audio, lengths)[..., : blocks * step]
    head = jnp.pad(head, [(0, 0)] * len(batch) + [(0, blocks * step - head.shape[-1])])
    powers = (head.reshape(*batch, blocks, step) ** 2).mean(-1)
    stretches = sum(powers[..., j : blocks - steps + 1 + j] for j in range(steps)) / steps
    whole = (jnp.arange(blocks - steps + 1) + steps) * step <= (samples if lengths is None else lengths[..., None])
    total = mean_square(audio, lengths)
    noise = jnp.minimum(jnp.where(whole, stretches, jnp.inf).min(-1), total)
    ratio = divide(total - noise, jnp.maximum(noise, total * 10 ** (-HIGHEST_DB / 10)))
    return 10 * jnp.log10(jnp.maximum(ratio, 10 ** (LOWEST_DB / 10)))
