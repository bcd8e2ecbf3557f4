"""Regions of interest, and the windows around them."""

import jax.numpy as jnp
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from tfjax.errors import require_count
from tfjax.signal.calling import ContinuousShare, array_function
from tfjax.signal.framing import Image, Lengths, inside
from tfjax.signal.pooling import POOLED_BINS

WINDOW_FRAMES = 40
MAX_REGIONS = 9
HOLDOFF = 3

Positions = Int[Array, "*batch regions"]


@array_function
def select_rois(
    image: Image,
    *,
    lengths: Lengths = None,
    holdoff: int = HOLDOFF,
    threshold: ContinuousShare = 0.1,
    max_regions: int = MAX_REGIONS,
    local_maxima: bool = False,
) -> tuple[Positions, Bool[Array, "*batch regions"]]:
    """The strongest frames, at least `holdoff` apart and strongest first, and which of them are valid.

    A frame's energy is the sum of its bins, and `lengths` counts frames. A region is valid while its energy is
    at least `threshold` times the first's. The first is always valid, and an invalid one has position 0.

    Args:
        image: `(..., frames, bins)`.
        lengths: Each clip's frames, where the batch is padded.
        holdoff: The least distance between regions, in frames.
        threshold: A valid region's least energy, as a share of the first's.
        max_regions: The number of positions that it returns.
        local_maxima: Whether only frames that are no weaker than their neighbours are candidates.

    >>> image = jnp.array([[1.0], [9.0], [8.0], [0.1], [4.0]])
    >>> positions, valid = select_rois(image, holdoff=2, max_regions=3)
    >>> positions.tolist(), valid.tolist()
    ([1, 4, 0], [True, True, False])
    """
    require_count(holdoff=holdoff, max_regions=max_regions)
    energy = jnp.where(inside(image.shape[-2], lengths), lax.stop_gradient(image).sum(-1), -jnp.inf)
    if local_maxima:
        padded = jnp.pad(energy, [(0, 0)] * (energy.ndim - 1) + [(1, 1)], constant_values=-jnp.inf)
        energy = jnp.where(energy >= jnp.maximum(padded[..., :-2], padded[..., 2:]), energy, -jnp.inf)

    def take(candidates: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        position = candidates.argmax(-1)
        near = jnp.abs(jnp.arange(candidates.shape[-1]) - position[..., None]) < holdoff
        return jnp.where(near, -jnp.inf, candidates), (position, candidates.max(-1))

    positions, peaks = (jnp.moveaxis(x, 0, -1) for x in lax.scan(take, energy, length=max_regions)[1])
    valid = ((peaks >= threshold * peaks[..., :1]) & (peaks > 0)).at[..., 0].set(True)
    return jnp.where(valid, positions, 0), valid


@array_function
def cut_windows(
    image: Image, positions: Positions, *, lengths: Lengths = None, size: int = WINDOW_FRAMES
) -> Float[Array, "*batch regions size bins"]:
    """The `size` frames around each position, which lands on row `size // 2`. Zero beyond the clip.

    Args:
        image: `(..., frames, bins)`.
        positions: `(..., regions)`, the frames to centre on.
        lengths: Each clip's frames, where the batch is padded.
        size: The frames in a window.
    """
    require_count(size=size)
    frames = positions[..., None] + jnp.arange(size) - size // 2
    end = image.shape[-2] if lengths is None else lengths[..., None, None]
    windows = jnp.take_along_axis(image[..., None, :, :], frames[..., None], axis=-2, mode="clip")
    return jnp.where(((frames >= 0) & (frames < end))[..., None], windows, 0)


@array_function
def crop_windows(
    image: Image,
    positions: Positions,
    *,
    lengths: Lengths = None,
    size: int = WINDOW_FRAMES,
    bins: int = POOLED_BINS,
) -> Float[Array, "*batch regions size cropped"]:
    """As `cut_windows`, but only the `bins` bins around the strongest one of each position's frame.

    Args:
        image: `(..., frames, bins)`.
        positions: `(..., regions)`, the frames to centre on.
        lengths: Each clip's frames, where the batch is padded.
        size: The frames in a window.
        bins: The bins in a window.
    """
    require_count(bins=bins)
    windows = cut_windows(image, positions, lengths=lengths, size=size)
    strongest = windows[..., size // 2, :].argmax(-1)
    return cut_windows(windows.mT, strongest[..., None], size=bins)[..., 0, :, :].mT
