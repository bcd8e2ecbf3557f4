"""Images in decibels."""

import jax.numpy as jnp
import numpy as np

from tfjax.signal.calling import ContinuousPositive, array_function, per_band
from tfjax.signal.framing import Image, Lengths, inside, zero_padded_frames

LEAST_POWER, RANGE_DB = 1e-10, 80.0  # librosa's


@array_function
def power_to_db(
    image: Image,
    *,
    lengths: Lengths = None,
    reference: ContinuousPositive = 1.0,
    floor: ContinuousPositive = LEAST_POWER,
    range_db: ContinuousPositive | None = RANGE_DB,
) -> Image:
    """`10 log10(max(image, floor) / reference)`, for powers such as `cochleogram` and `mel_spectrogram` give.

    For one clip, it is `librosa.power_to_db`. Padding comes out as zero. The options can be learnt: each is a number,
    or one for each bin.

    Args:
        image: `(..., frames, bins)`.
        lengths: Each clip's frames, where the batch is padded.
        reference: The power that is 0 dB.
        floor: The least power, which keeps silence finite.
        range_db: How far below each clip's own peak the result may go. None sets no such limit.

    >>> power_to_db(np.array([[100.0, 1.0, 0.0]])).round().tolist()
    [[20.0, 0.0, -60.0]]
    """
    return _decibels(image, lengths, 10, reference, floor, range_db)


@array_function
def amplitude_to_db(
    image: Image,
    *,
    lengths: Lengths = None,
    reference: ContinuousPositive = 1.0,
    floor: ContinuousPositive = LEAST_POWER**0.5,
    range_db: ContinuousPositive | None = RANGE_DB,
) -> Image:
    """As `power_to_db` with a factor of 20, for magnitudes such as `spectrogram` and `cqt` give.

    Args:
        image: `(..., frames, bins)`.
        lengths: Each clip's frames, where the batch is padded.
        reference: The magnitude that is 0 dB.
        floor: The least magnitude, which keeps silence finite.
        range_db: How far below each clip's own peak the result may go. None sets no such limit.
    """
    return _decibels(image, lengths, 20, reference, floor, range_db)


def _decibels(
    image: Image,
    lengths: Lengths,
    factor: int,
    reference: ContinuousPositive,
    floor: ContinuousPositive,
    range_db: ContinuousPositive | None,
) -> Image:
    reference, floor = per_band(image.shape[-1], reference=reference, floor=floor)
    level = (
        factor
        / np.log(10).item()
        * (jnp.log(jnp.maximum(zero_padded_frames(image, lengths), floor)) - jnp.log(reference))
    )
    if range_db is not None:
        own = inside(image.shape[-2], lengths)[..., None]
        peak = level.max(axis=(-2, -1), keepdims=True, where=own, initial=-jnp.inf)
        level = jnp.maximum(level, peak - per_band(image.shape[-1], range_db=range_db)[0])
    return zero_padded_frames(level, lengths)
