"""Estimates a clip's signal-to-noise ratio from the clip alone."""

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tfjax.errors import require_choice, require_positive
from tfjax.signal.arrays import SAMPLE_RATE, array_function, divide
from tfjax.signal.framing import Audio, Lengths, mean_square, zero_padding

METHODS = ("quietest", "lead-in")
NOISE_SECONDS = 0.06
STEPS = 6  # The quietest stretch is sought in steps of this share of its length.
LOWEST_DB, HIGHEST_DB = -20, 80


@array_function
def estimate_snr(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = SAMPLE_RATE, method: str = METHODS[0]
) -> Float[Array, "*batch"]:
    """Takes 60 ms of the clip as noise alone, and the rest of the clip's power as signal. In dB, from -20 to 80.

    "lead-in" takes the first 60 ms, as Ren et al. (2016) do. "quietest" takes the quietest 60 ms anywhere in
    the clip, so it needs no silent lead-in. A clip shorter than that is all noise.

    >>> loud_then_quiet = jnp.concatenate([jnp.ones(8000), jnp.full(8000, 0.01)])
    >>> round(float(estimate_snr(loud_then_quiet))), round(float(estimate_snr(loud_then_quiet, method="lead-in")))
    (37, -20)
    """
    require_choice("method", method, METHODS)
    require_positive(sample_rate=sample_rate)
    *batch, samples = audio.shape
    step = max(1, round(NOISE_SECONDS * sample_rate / STEPS))
    blocks = STEPS if method == "lead-in" else max(samples // step, STEPS)
    head = zero_padding(audio, lengths)[..., : blocks * step]
    head = jnp.pad(head, [(0, 0)] * len(batch) + [(0, blocks * step - head.shape[-1])])
    powers = (head.reshape(*batch, blocks, step) ** 2).mean(-1)
    stretches = sum(powers[..., j : blocks - STEPS + 1 + j] for j in range(STEPS)) / STEPS
    whole = (jnp.arange(blocks - STEPS + 1) + STEPS) * step <= (samples if lengths is None else lengths[..., None])
    total = mean_square(audio, lengths)
    noise = jnp.minimum(jnp.where(whole, stretches, jnp.inf).min(-1), total)
    ratio = divide(total - noise, jnp.maximum(noise, total * 10 ** (-HIGHEST_DB / 10)))
    return 10 * jnp.log10(jnp.maximum(ratio, 10 ** (LOWEST_DB / 10)))
