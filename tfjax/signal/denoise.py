"""Spectral subtraction from the two ends of a clip."""

import jax.numpy as jnp

from tfjax.errors import require_count
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Image, Lengths, zero_padded_frames


@array_function
def denoise(image: Image, *, lengths: Lengths = None, skip: int = 8, edge: int = 3) -> Image:
    """Subtracts the mean of the first and last `edge` frames from every frame, and clamps at zero.

    `lengths` counts frames. The outer `skip` frames at each end overlap the zero padding and would
    underestimate the noise, so they are passed over; the default is 32 ms of `sif`. Where fewer than
    `2 * edge` frames remain, nothing is subtracted.

    Args:
        image: `(..., frames, bins)`.
        lengths: Each clip's frames, where the batch is padded.
        skip: The frames to pass over at each end.
        edge: The frames to average at each end.

    >>> denoise(jnp.array([[1.0], [1.0], [5.0], [1.0]]), skip=0, edge=1).ravel().tolist()
    [0.0, 0.0, 4.0, 0.0]
    """
    require_count(0, skip=skip)
    require_count(edge=edge)
    frames = (jnp.full(image.shape[:-2], image.shape[-2]) if lengths is None else lengths)[..., None]
    offsets = jnp.broadcast_to(skip + jnp.arange(edge), (*image.shape[:-2], edge))
    ends = jnp.concatenate([offsets, frames - 1 - offsets], axis=-1)
    noise = jnp.take_along_axis(image, ends[..., None], axis=-2, mode="clip").mean(axis=-2, keepdims=True)
    noise = jnp.where(frames[..., None] >= 2 * (skip + edge), noise, 0)
    return zero_padded_frames(jnp.maximum(image - noise, 0), lengths)
