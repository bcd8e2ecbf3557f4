"""The robust recipe's variations of a sound, for any batch, length and sample rate. Each keeps the clips' lengths."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.augment.calling import DrawnNonNegative, DrawnPositive, DrawnShare, Keys, for_each_clip, sometimes
from tfjax.augment.draws import Draws
from tfjax.augment.variations import EQUALISER_BANDS, equalise, equaliser_gain, low_pass, play_long, random_band
from tfjax.errors import require_positive
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.calling import ContinuousShare
from tfjax.signal.framing import Audio, Lengths, cut_frames, zero_padding

BLOCK, MARGIN = 4096, 1024  # A filter has the margin to ring in, at each end of a block.


@for_each_clip
def random_speed(
    key: Keys,
    audio: Audio,
    *,
    lengths: Lengths = None,
    speed: DrawnPositive = (0.94, 1.06),
    share: ContinuousShare = 1.0,
) -> Audio:
    """Plays each clip faster or slower, which moves its pitch too.

    A faster clip ends in silence, and a slower one loses its end. Linear interpolation suits small changes.

    Args:
        key: One key, or one for each clip.
        audio: `(..., samples)`, floating point.
        lengths: Each clip's samples, where the batch is padded.
        speed: The factor, as a range or one number. Its logarithm is uniform.
        share: The chance that a clip is changed.
    """
    draw, audio = Draws(key), zero_padding(audio, lengths)
    played = play_long(jnp.pad(audio, (0, 1)), draw.log_uniform(*speed), len(audio))
    return sometimes(draw, share, zero_padding(played, lengths), audio)


@for_each_clip
def random_equaliser(
    key: Keys,
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    deviation_db: DrawnNonNegative = (0, 6),
    share: ContinuousShare = 1.0,
) -> Audio:
    """Colours each clip as another microphone or room would, with a smooth gain and no delay.

    Args:
        key: One key, or one for each clip.
        audio: `(..., samples)`, floating point.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        deviation_db: The standard deviation of the gain at eight frequencies, as a range or one number.
        share: The chance that a clip is changed.
    """
    require_positive(sample_rate=sample_rate)
    draw = Draws(key)
    gain = equaliser_gain(draw, np.linspace(0, sample_rate / 2, EQUALISER_BANDS), deviation_db=deviation_db)
    return _filtered(draw, share, audio, lengths, lambda x: equalise(x, jnp.sqrt(gain)))


@for_each_clip
def random_low_pass(
    key: Keys,
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    cutoff_hz: DrawnPositive = (2000, 8000),
    share: ContinuousShare = 1.0,
) -> Audio:
    """Removes each clip's upper band, as a recording at a lower rate lacks it.

    Args:
        key: One key, or one for each clip.
        audio: `(..., samples)`, floating point.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        cutoff_hz: The top of what is kept whole, as a range or one number. Nothing is left 4% above it. Its logarithm
            is uniform.
        share: The chance that a clip is changed.
    """
    require_positive(sample_rate=sample_rate)
    draw = Draws(key)
    cutoff = 2 * draw.log_uniform(*cutoff_hz) / sample_rate
    return _filtered(draw, share, audio, lengths, lambda x: low_pass(x, cutoff))


@for_each_clip
def random_band_stop(
    key: Keys, audio: Audio, *, lengths: Lengths = None, width: DrawnShare = (0, 0.2), share: ContinuousShare = 1.0
) -> Audio:
    """Removes one band from each clip. It does to samples what `frequency_mask` does to an image.

    Args:
        key: One key, or one for each clip.
        audio: `(..., samples)`, floating point.
        lengths: Each clip's samples, where the batch is padded.
        width: The band's share of the spectrum, as a range or one number. Its centre may lie anywhere.
        share: The chance that a clip is changed.
    """
    draw = Draws(key)
    hidden = random_band(draw, np.linspace(0, 1, EQUALISER_BANDS), width=width)
    return _filtered(draw, share, audio, lengths, lambda x: equalise(x, ~hidden))


def _filtered(
    draw: Draws, share: ContinuousShare, audio: Array, lengths: Lengths, filter_block: Callable[[Array], Array]
) -> Array:
    """Filters overlapping blocks and keeps their middles, so that nothing depends on the padding or wraps around."""
    audio, hop = zero_padding(audio, lengths), BLOCK - 2 * MARGIN
    [blocks] = cut_frames(jnp.pad(audio, (MARGIN, 0))[None], BLOCK, hop, len(audio) // hop + 1)
    changed = jax.vmap(filter_block)(blocks)[:, MARGIN:-MARGIN].ravel()[: len(audio)]
    return sometimes(draw, share, zero_padding(changed, lengths), audio)
