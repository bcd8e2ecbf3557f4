"""Removing digital silence from a clip's ends, and its constant offset."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Float, Int

from tfjax.signal.framing import zero_padding


def sounding_span(audio: Any, lengths: Any = None) -> tuple[Any, Any]:
    """Where each clip's sound starts, and how many samples it has, for NumPy or JAX arrays.

    Digital silence is a run of two or more equal samples, whatever their value. A constant clip has no sound.

    >>> import numpy as np
    >>> [int(x) for x in sounding_span(np.array([0.0, 0.0, 1.5, 0.5, 0.0, 0.0]))]
    [2, 2]
    """
    xp, size = audio.__array_namespace__(), audio.shape[-1]
    if lengths is None:
        lengths = size
    else:  # The padding becomes a part of the last run.
        last = xp.take_along_axis(audio, xp.maximum(lengths - 1, 0)[..., None], axis=-1)
        audio = xp.where(xp.arange(size) < lengths[..., None], audio, last)
    leading = (audio != audio[..., :1]).argmax(-1)
    trailing = (audio != audio[..., -1:])[..., ::-1].argmax(-1) - (size - lengths)
    start, stop = leading * (leading > 1), lengths - trailing * (trailing > 1)
    return start, xp.maximum(stop - start, 0) * (leading > 0)


def trim_and_centre(
    audio: Float[Array, "batch samples"], lengths: Int[Array, " batch"]
) -> tuple[Float[Array, "batch samples"], Int[Array, " batch"], Int[Array, " batch"]]:
    """Each clip's sound at the front of its row, its length, and where it started. Silence becomes one zero."""
    start, count = sounding_span(audio, lengths)
    sound, kept = zero_padding(shift(audio, start), count), jnp.maximum(count, 1)
    return zero_padding(sound - (sound.sum(1) / kept)[:, None], count), kept, start


def shift(rows: Array, starts: Int[Array, " batch"], *, later: bool = False) -> Array:
    """Moves each row `starts` places earlier or later along axis 1, and fills it up with zeros."""
    size = rows.shape[1]
    padded = jnp.pad(rows, [(0, 0), (size, 0) if later else (0, size)] + [(0, 0)] * (rows.ndim - 2))
    return jax.vmap(lambda row, start: lax.dynamic_slice_in_dim(row, start, size))(
        padded, size - starts if later else starts
    )
