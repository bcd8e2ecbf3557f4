"""Filters along an image's time axis."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from tfjax.signal.arrays import matmul
from tfjax.signal.framing import Image, Lengths


def filter_frames(image: Image, lengths: Lengths, taps: np.ndarray) -> Float[Array, "*batch frames bins filters"]:
    """Correlates each bin with `(filters, 2 k + 1)` centred taps. A clip's first and last frames repeat outwards."""
    frames, size = image.shape[-2], taps.shape[1]
    last = frames - 1 if lengths is None else jnp.maximum(lengths - 1, 0)[..., None]
    places = jnp.clip(jnp.arange(frames + size - 1) - size // 2, 0, last)
    places = jnp.broadcast_to(places, (*image.shape[:-2], places.shape[-1]))
    extended = jnp.take_along_axis(image, places[..., None], axis=-2)
    context = jnp.stack([extended[..., k : k + frames, :] for k in range(size)], axis=-1)
    return matmul(context, taps.T.astype(image.dtype))
