"""The frame rule, padding masks, and cutting a signal into overlapping frames."""

import math
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from tfjax.signal.arrays import Size, divide

Count = TypeVar("Count", bound=Size)  # Or an array of them.

Audio = Float[Array, "*batch samples"]
Image = Float[Array, "*batch frames bins"]
Lengths = Int[Array, "*batch"] | None

FRAMING = lax.GatherDimensionNumbers(offset_dims=(0, 2), collapsed_slice_dims=(), start_index_map=(1,))


def frame_count(samples: Count, hop: int) -> Count:
    """How many frames a clip has. Frame `m` is centred on sample `m * hop`.

    Args:
        samples: The clip's length, as a number or an array.
        hop: The samples between frames.

    >>> frame_count(16000, hop=64)
    251
    """
    return 1 + samples // hop


def inside(size: Size, lengths: Int[Array, "..."] | None) -> Bool[Array, "..."]:
    """Which of `size` positions belong to each clip."""
    return jnp.ones(size, bool) if lengths is None else jnp.arange(size) < lengths[..., None]


def zero_padding(audio: Audio, lengths: Lengths) -> Audio:
    """Zeroes whatever lies past each clip's length."""
    return jnp.where(inside(audio.shape[-1], lengths), audio, 0)


def zero_padded_frames(image: Image, lengths: Lengths) -> Image:
    """Zeroes the frames past each clip's length."""
    return jnp.where(inside(image.shape[-2], lengths)[..., None], image, 0)


def mean_frame(image: Image, lengths: Lengths) -> Float[Array, "*batch 1 bins"]:
    """The mean of each clip's own frames."""
    count = inside(image.shape[-2], lengths).sum(-1).astype(image.dtype)
    return divide(zero_padded_frames(image, lengths).sum(-2, keepdims=True), count[..., None, None])


def scale_to_peak(image: Image, lengths: Lengths = None) -> Image:
    """Divides each clip by its own maximum. Silence and padding come out as zero."""
    image = zero_padded_frames(image, lengths)
    return divide(image, image.max(axis=(-2, -1), keepdims=True))


def pad_samples(signal: Array, before: int, after: int) -> Array:
    """Zeros around the last axis.

    XLA would fuse a `pad` into its reader, and then test the bounds at every sample. It copies a join of three parts.
    """
    if not before + after:
        return signal
    zeros = [jnp.zeros_like(signal, shape=(*signal.shape[:-1], max(size, 1))) for size in (before, after)]
    start = 0 if before else 1
    return jnp.concatenate([zeros[0], signal, zeros[1]], axis=-1)[
        ..., start : start + before + signal.shape[-1] + after
    ]


def cut_frames(
    signal: Float[Array, "rows samples"], size: int, hop: int, count: int, taper: np.ndarray | None = None
) -> Float[Array, "rows {count} {size}"]:
    """Frame `m` is `signal[m * hop : m * hop + size] * taper`, with zeros past the signal's end.

    XLA copies whole slices quickly, while an index for each sample is several times slower on a CPU.
    """
    span = (count - 1) * hop + size
    signal = pad_samples(signal[:, :span], 0, max(span - signal.shape[1], 0))
    if size == hop:
        frames = signal.reshape(len(signal), count, size)
    else:
        frames = lax.gather(signal, hop * jnp.arange(count)[:, None], FRAMING, (len(signal), size), mode="clip")
    return frames if taper is None else frames * taper


def overlap_add(frames: Float[Array, "*batch count size"], hop: int) -> Float[Array, "*batch samples"]:
    """Adds frame `m` in from sample `m * hop` on. It is the transpose of `cut_frames`."""
    *batch, count, size = frames.shape
    rows = frames.reshape(math.prod(batch), count, size)
    signal = jnp.zeros_like(rows, shape=(len(rows), (count - 1) * hop + size))
    (added,) = jax.linear_transpose(lambda x: cut_frames(x, size, hop, count), signal)(rows)
    return added.reshape(*batch, added.shape[-1])


def neighbours(image: Image, lengths: Lengths) -> tuple[Image, Image]:
    """Each frame's previous and next frame. A clip's first and last frames stand in for those it lacks."""
    before = jnp.concatenate([image[..., :1, :], image[..., :-1, :]], axis=-2)
    after = jnp.concatenate([image[..., 1:, :], image[..., -1:, :]], axis=-2)
    return before, jnp.where(inside(image.shape[-2], None if lengths is None else lengths - 1)[..., None], after, image)


def audible_frames(energies: np.ndarray) -> np.ndarray:
    """The frames within 25 dB of the loudest. A clip's event runs from the first of them to the last."""
    return np.flatnonzero(energies >= energies.max() * 10**-2.5)
