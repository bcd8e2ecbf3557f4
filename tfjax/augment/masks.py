"""Masks on an image, as in SpecAugment (Park et al., 2019)."""

import functools

import jax.numpy as jnp
from jax import Array

from tfjax.augment.calling import Drawn, DrawnShare, Keys, for_each_clip, sometimes
from tfjax.augment.draws import Draws
from tfjax.augment.variations import random_band
from tfjax.errors import require_count
from tfjax.signal.calling import ContinuousShare
from tfjax.signal.framing import Image, Lengths, zero_padded_frames


@for_each_clip
def time_mask(
    key: Keys,
    image: Image,
    *,
    lengths: Lengths = None,
    width: DrawnShare = (0, 0.2),
    count: int = 1,
    fill: Drawn = 0.0,
    share: ContinuousShare = 1.0,
) -> Image:
    """Hides stretches of each clip's own frames.

    Args:
        key: One key, or one for each clip.
        image: `(..., frames, bins)`.
        lengths: Each clip's frames, where the batch is padded.
        width: A mask's share of the clip's frames, as a range or one number. Its centre may lie anywhere in the clip.
        count: The masks on each clip. They may overlap.
        fill: The value under them, as a range or one number.
        share: The chance that a clip is changed.
    """
    places = (jnp.arange(len(image))[:, None] + 0.5) / (len(image) if lengths is None else lengths)
    return zero_padded_frames(_masked(Draws(key), image, places, width, count, fill, share), lengths)


@for_each_clip
def frequency_mask(
    key: Keys,
    image: Image,
    *,
    lengths: Lengths = None,
    width: DrawnShare = (0, 0.2),
    count: int = 1,
    fill: Drawn = 0.0,
    share: ContinuousShare = 1.0,
) -> Image:
    """Hides bands of each clip.

    Args:
        key: One key, or one for each clip.
        image: `(..., frames, bins)`.
        lengths: Each clip's frames, where the batch is padded.
        width: A mask's share of the bins, as a range or one number. Its centre may lie at any of them.
        count: The masks on each clip. They may overlap.
        fill: The value under them, as a range or one number.
        share: The chance that a clip is changed.
    """
    places = (jnp.arange(image.shape[1]) + 0.5) / image.shape[1]
    return zero_padded_frames(_masked(Draws(key), image, places, width, count, fill, share), lengths)


def _masked(
    draw: Draws, image: Array, places: Array, width: DrawnShare, count: int, fill: Drawn, share: ContinuousShare
) -> Array:
    require_count(0, count=count)
    masks = (random_band(draw, places, width=width) for _ in range(count))
    hidden = functools.reduce(jnp.logical_or, masks, jnp.zeros(places.shape, bool))
    return sometimes(draw, share, jnp.where(hidden, draw.uniform(*fill), image), image)
