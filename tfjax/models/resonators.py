"""Gammatone filters whose centres and bandwidths are traced, as an exact recursion over blocks.

A filter's taps are the real part of `(d n)³ pⁿ`, for a decay `d` and a complex pole `p`. So all that it keeps of the
past is four complex sums, `Σ (d m)ᵏ pᵐ x[-m]` for `k` up to 3. One small matrix takes those and a block of samples to
the block's outputs and the next sums. Nothing is cut short, so no shape depends on a bandwidth.
"""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

from tfjax.errors import require_count
from tfjax.signal.arrays import matmul
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Image, Lengths, frame_count, zero_padded_frames, zero_padding

ORDER = 4
STATE = 2 * ORDER  # Real numbers.
BEST_BLOCK, LONGEST_BLOCK = 40, 256

Poles = Float[Array, "2 bands"]  # Each filter's decay and its centre, in radians a sample.


@array_function
def band_outputs(audio: Audio, poles: Poles, *, lengths: Lengths = None) -> Float[Array, "*batch samples bands"]:
    """What `gammatone_bank` gives, for these filters."""
    samples = audio.shape[-1]
    outputs = _run(zero_padding(audio, lengths), poles, BEST_BLOCK, samples // BEST_BLOCK + 1, lambda y: y)
    return zero_padded_frames(outputs[..., :samples, :], lengths)


@array_function
def band_energies(audio: Audio, poles: Poles, *, lengths: Lengths = None, window_length: int, hop: int) -> Image:
    """What `cochleogram` gives, for these filters."""
    require_count(window_length=window_length, hop=hop)
    frames = frame_count(audio.shape[-1], hop)
    whole, head = divmod(window_length, hop)  # A frame is `whole` hops and the `head` of the next.
    audio = jnp.pad(zero_padding(audio, lengths), [(0, 0)] * (audio.ndim - 1) + [(window_length // 2, 0)])

    def energies(outputs: Array) -> Array:
        return jnp.stack([(outputs[..., :size] ** 2).sum(-1) for size in (hop, head)], axis=-1)

    parts = _run(audio, poles, hop, frames + whole, energies)
    totals, heads = parts[..., 0::2, :], parts[..., 1::2, :]
    image = heads[..., whole:, :]
    if whole:
        window = (1,) * (image.ndim - 2) + (whole, 1)
        image += lax.reduce_window(totals[..., :-1, :], 0.0, lax.add, window, (1,) * image.ndim, "VALID")
    return zero_padded_frames(image / window_length, None if lengths is None else frame_count(lengths, hop))


def _run(audio: Array, poles: Array, hop: int, hops: int, summary: Callable[[Array], Array]) -> Array:
    """The `summary` of each hop's `(bands, clips, hop)` outputs, joined along time, as `(*batch, time, bands)`."""
    *batch, samples = audio.shape
    divisors = [size for size in range(1, min(hop, LONGEST_BLOCK) + 1) if hop % size == 0]
    block = min(divisors, key=lambda size: abs(math.log(size / BEST_BLOCK)))
    clips, bands, matrix = math.prod(batch), poles.shape[1], _block_matrix(poles.astype(audio.dtype), block)
    audio = jnp.pad(audio.reshape(clips, samples), [(0, 0), (0, max(hops * hop - samples, 0))])[:, : hops * hop]

    def one_block(state: Array, x: Array) -> tuple[Array, Array]:
        result = matmul(jnp.concatenate([state, jnp.broadcast_to(x, (bands, clips, block))], -1), matrix)
        return result[..., :STATE], result[..., STATE:]

    @jax.checkpoint  # The gradient then keeps only the states, and not the outputs at the full rate.
    def one_hop(state: Array, blocks: Array) -> tuple[Array, Array]:
        state, outputs = lax.scan(one_block, state, blocks, unroll=2)
        return state, summary(jnp.moveaxis(outputs, 0, 2).reshape(bands, clips, hop))

    blocks = jnp.moveaxis(audio.reshape(clips, hops, hop // block, block), 0, 2)
    _, summaries = lax.scan(one_hop, jnp.zeros_like(audio, shape=(bands, clips, STATE)), blocks)
    return summaries.transpose(2, 0, 3, 1).reshape(*batch, hops * summaries.shape[-1], bands)


def _block_matrix(poles: Array, block: int) -> Array:
    """For each band, the matrix from the state and a block of samples to the next state and the block's outputs."""
    decay, centre = poles
    # `ageing[band, n, i, k]` is what sum `i` has added to sum `k`, `n` samples later. A new sample enters as sum 0.
    ages, orders = np.arange(block + 1, dtype=decay.dtype)[:, None, None], np.arange(ORDER)
    powers = np.maximum(orders - orders[:, None], 0).astype(decay.dtype)
    binomials = np.array([[math.comb(k, i) for k in orders] for i in orders], decay.dtype)
    d, w = (x[:, None, None, None] for x in (decay, centre))
    ageing = binomials * ages**powers * d**powers * jnp.exp(ages * (1j * w - d))

    heard = ageing[:, :block, :, -1].mT / _gain(decay, centre)[:, None, None]
    lags = np.arange(block) - np.arange(block)[:, None]
    from_state = jnp.concatenate([ageing[:, block], heard], axis=-1)
    from_samples = jnp.concatenate([ageing[:, block:0:-1, 0], heard[:, 0, np.maximum(lags, 0)]], axis=-1)  # Tap 0 is 0.
    rows = jnp.concatenate([from_state, 1j * from_state, from_samples], axis=1)
    return jnp.concatenate([rows[..., :ORDER].real, rows[..., :ORDER].imag, rows[..., ORDER:].real], axis=-1)


def _gain(decay: Array, centre: Array) -> Array:
    """The response at the centre, from `Σ n³ aⁿ = a (1 + 4a + a²) / (1 - a)⁴` for each of the cosine's two halves."""
    exponents = jnp.stack([-decay, -decay - 2j * centre])
    a = jnp.exp(exponents)
    return abs((a * (1 + 4 * a + a**2) * (decay / jnp.expm1(exponents)) ** 4).sum(0)) / (2 * decay)
