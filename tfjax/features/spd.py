"""The image feature of the subband power distribution, SPD-IF (Dennis, Tran and Chng, 2013)."""

import functools
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tfjax.errors import InputError, require_count, require_positive
from tfjax.signal.arrays import SAMPLE_RATE, matmul
from tfjax.signal.calling import array_function
from tfjax.signal.cochleogram import cochleogram
from tfjax.signal.decibels import power_to_db
from tfjax.signal.framing import Audio, Image, Lengths, frame_count, inside, scale_to_peak, zero_padded_frames
from tfjax.signal.texture import jet

BANDS, FMIN, BINS, BLOCKS = 50, 100.0, 100, 10
WINDOW_SECONDS, HOP_SECONDS, NOISE_SECONDS = 0.008, 0.001, 0.06
RANGE_DB, CONTRAST = 40.0, 50.0
SMOOTHING = 5  # The bands that the noise's level is averaged over.


class SpdBlocks(NamedTuple):
    """Each field is `(..., colours, blocks of bands, blocks of levels)`."""

    means: Float[Array, "*batch 3 blocks blocks"]
    variances: Float[Array, "*batch 3 blocks blocks"]
    reliable: Bool[Array, "*batch 3 blocks blocks"]


@array_function
def subband_power_distribution(
    image: Image, *, lengths: Lengths = None, bins: int = BINS
) -> Float[Array, "*batch bands levels"]:
    """For each band, the share of the clip's frames at each level above 0.

    Args:
        image: `(..., frames, bands)`, with levels from 0 to 1.
        lengths: Each clip's frames, where the batch is padded.
        bins: The equal steps of level.

    >>> subband_power_distribution(np.array([[0.0], [0.2], [0.9], [1.0]]), bins=2).tolist()
    [[0.25, 0.5]]
    """
    require_count(bins=bins)
    steps = jnp.ceil(jnp.clip(zero_padded_frames(image, lengths), 0, 1) * bins).astype(jnp.int32)
    counts = jnp.vectorize(functools.partial(jnp.bincount, length=bins + 1), signature="(t)->(b)")(steps.mT)
    frames = jnp.maximum(inside(image.shape[-2], lengths).sum(-1), 1)
    return counts[..., 1:].astype(image.dtype) / frames[..., None, None]


@array_function
def spd_if(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    window_seconds: float = WINDOW_SECONDS,
    hop_seconds: float = HOP_SECONDS,
    bands: int = BANDS,
    fmin: float = FMIN,
    range_db: float = RANGE_DB,
    contrast: float = CONTRAST,
    blocks: int = BLOCKS,
    noise_seconds: float = NOISE_SECONDS,
) -> SpdBlocks:
    """Statistics of blocks of the pseudo-coloured `subband_power_distribution` of a log cochleogram.

    The gain does not matter.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        window_seconds: The length of a frame.
        hop_seconds: The time between frames.
        bands: The gammatone bands. It must be a multiple of `blocks`.
        fmin: The lowest band's centre, in Hz.
        range_db: How far below the clip's peak the levels reach.
        contrast: The shares are multiplied by this, and capped at 1.
        blocks: The blocks along each axis. Each spans ten levels.
        noise_seconds: So much of the start of the clip is taken as noise.

    Returns:
        `means`, `variances` and `reliable`, each `(..., 3, blocks, blocks)` by colour, bands and levels. A block is
        reliable if it lies wholly above the noise.

    >>> spd_if(np.ones(1600)).means.shape
    (3, 10, 10)
    """
    require_positive(sample_rate=sample_rate, hop_seconds=hop_seconds, noise_seconds=noise_seconds)
    require_positive(window_seconds=window_seconds, range_db=range_db, contrast=contrast)
    require_count(blocks=blocks)
    if bands % blocks:
        raise InputError(f"bands={bands} must be a multiple of blocks, {blocks}")
    batch, size, hop = audio.shape[:-1], round(window_seconds * sample_rate), round(hop_seconds * sample_rate)
    power = cochleogram(
        audio, lengths=lengths, sample_rate=sample_rate, bands=bands, fmin=fmin, window_length=size, hop=hop
    )
    frames = frame_count(jnp.full(batch, audio.shape[-1]) if lengths is None else lengths, hop)
    levels = 1 + power_to_db(scale_to_peak(power), range_db=2 * range_db) / range_db  # Those below 0 count as none.
    shares = subband_power_distribution(levels, lengths=frames, bins=BINS // BLOCKS * blocks)
    pixels = jet(jnp.minimum(contrast * shares, 1)).reshape(*batch, 3, blocks, bands // blocks, blocks, BINS // BLOCKS)

    noise = _noise_levels(levels[..., : max(round(noise_seconds / hop_seconds), 1), :])
    reliable = np.arange(blocks) / blocks >= noise.reshape(*batch, 1, blocks, bands // blocks).max(-1, keepdims=True)
    means = pixels.mean((-3, -1))
    return SpdBlocks(means, pixels.var((-3, -1)), jnp.broadcast_to(reliable, means.shape))


def _noise_levels(lead_in: Image) -> Float[Array, "*batch bands"]:
    """The highest level that each band reaches, smoothed across bands."""
    bands = np.arange(lead_in.shape[-1])
    near = np.abs(bands - bands[:, None]) <= SMOOTHING // 2
    return matmul(lead_in.max(-2), (near / near.sum(0)).astype(lead_in.dtype))
