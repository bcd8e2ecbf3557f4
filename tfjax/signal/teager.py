"""The waveform processing of ETSI ES 202 050, which favours the loud part of each pitch period."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float, Int

from tfjax.signal.peaks import first_peak

SMOOTHING = 9
SHORTEST_PERIOD, LONGEST_PERIOD = 25, 79  # In samples at 8 kHz.
LEAST_ENERGY = 100  # On the scale of 16-bit samples.

Frames = Float[Array, "*batch samples"]


def weight_by_teager_energy(frames: Frames) -> Frames:
    """Scales 80% of each period by 1.2, from just before its peak of Teager energy, and the rest by 0.8."""
    peaks = _period_peaks(_teager_energy(frames))
    last = peaks[..., -1:]
    last_period = last - jnp.where(peaks < last, peaks, peaks[..., :1]).max(-1, keepdims=True)
    periods = jnp.concatenate([jnp.diff(peaks), last_period], axis=-1)
    starts = peaks - SMOOTHING // 2
    ends = starts + (4 * periods + 4) // 5
    samples = np.arange(frames.shape[-1])

    def favoured(samples: np.ndarray) -> Array:
        spans = [(samples >= starts[..., k, None]) & (samples < ends[..., k, None]) for k in range(peaks.shape[-1])]
        return jnp.asarray(sum(span.astype(frames.dtype) for span in spans))

    weights = 0.8 + 0.2 * (favoured(samples) + favoured(np.minimum(samples + 1, samples[-1])))
    return jnp.where((frames**2).sum(-1, keepdims=True) >= LEAST_ENERGY, weights * frames, frames)


def _teager_energy(frames: Frames) -> Frames:
    """`|x[n]² - x[n - 1] x[n + 1]|`, summed over nine samples."""
    around = _extended(frames, 1)
    energy = _extended(jnp.abs(frames**2 - around[..., :-2] * around[..., 2:]), SMOOTHING // 2)
    return lax.reduce_window(energy, 0.0, lax.add, (*[1] * (frames.ndim - 1), SMOOTHING), [1] * frames.ndim, "VALID")


def _period_peaks(energy: Frames) -> Int[Array, "*batch peaks"]:
    """The highest peak, and from it outwards the highest that is a period further. In order; the outermost repeat."""
    size = energy.shape[-1]
    highest = first_peak(energy)
    both_ways = jnp.stack([energy, jnp.flip(energy, -1)])

    def backwards(peak: Array, _: None) -> tuple[Array, Array]:
        distance = peak[..., None] - np.arange(size)
        found = first_peak(jnp.where((distance >= SHORTEST_PERIOD) & (distance <= LONGEST_PERIOD), both_ways, -1))
        peak = jnp.where(peak >= SHORTEST_PERIOD, found, peak)
        return peak, peak

    _, peaks = lax.scan(backwards, jnp.stack([highest, size - 1 - highest]), length=(size - 1) // SHORTEST_PERIOD)
    return jnp.moveaxis(jnp.concatenate([peaks[::-1, 0], highest[None], size - 1 - peaks[:, 1]]), 0, -1)


def _extended(frames: Frames, samples: int) -> Float[Array, "*batch more"]:
    return jnp.pad(frames, [*[(0, 0)] * (frames.ndim - 1), (samples, samples)], mode="edge")
