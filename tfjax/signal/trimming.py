"""Removing digital silence from a clip's ends, and its constant offset."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from tfjax.signal.framing import zero_padding


def sounding_span(audio: Any, lengths: Any) -> tuple[Any, Any, Any]:
    """Where each clip's sound starts, how many samples it has, and their mean, for NumPy or JAX arrays.

    Digital silence is a run of two or more equal samples, whatever their value. A constant clip has no sound.

    >>> import numpy as np
    >>> [float(x) for x in sounding_span(np.array([0.0, 0.0, 1.5, 0.5, 0.0, 0.0, 9.0]), np.array(6))]
    [2.0, 2.0, 1.0]
    """
    xp, size = audio.__array_namespace__(), audio.shape[-1]
    index = xp.arange(size, dtype=xp.int32)
    inside = index < lengths[..., None]
    last = xp.take_along_axis(audio, xp.maximum(lengths - 1, 0)[..., None], axis=-1)
    unlike_first, unlike_last = inside & (audio != audio[..., :1]), inside & (audio != last)
    leading = xp.argmax(unlike_first, axis=-1)
    trailing = xp.argmax(unlike_last[..., ::-1], axis=-1) - (size - lengths)
    start, stop = leading * (leading > 1), lengths - trailing * (trailing > 1)
    count = xp.where(leading > 0, xp.maximum(stop - start, 0), 0)
    sounding = (index >= start[..., None]) & (index < (start + count)[..., None])
    return start, count, xp.where(sounding, audio, 0).sum(-1) / xp.maximum(count, 1).astype(audio.dtype)


def trim_and_centre(
    audio: Float[Array, "batch samples"], lengths: Int[Array, " batch"]
) -> tuple[Float[Array, "batch samples"], Int[Array, " batch"], Int[Array, " batch"]]:
    """Each clip's sound at the front of its row, its length, and where it started. Silence becomes one zero."""
    start, count, offset = sounding_span(audio, lengths)
    return zero_padding(shift(audio, start) - offset[:, None], count), jnp.maximum(count, 1), start


def shift(rows: Array, starts: Int[Array, " batch"], *, later: bool = False) -> Array:
    """Moves each row `starts` places earlier or later along axis 1, and fills it up with zeros."""
    size = rows.shape[1]
    padded = jnp.pad(rows, [(0, 0), (size, 0) if later else (0, size)] + [(0, 0)] * (rows.ndim - 2))
    return jax.vmap(lambda row, start: lax.dynamic_slice_in_dim(row, start, size))(
        padded, size - starts if later else starts
    )
