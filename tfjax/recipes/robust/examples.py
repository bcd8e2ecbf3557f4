"""The robust recipe's training examples: crops, varied and mixed with noise inside the step.

The mixing is done on waveforms, and the front end runs on the mixture. So the transforms agree with each other as
they do on real sound, and a network cannot learn from a disagreement that it will never meet.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.augment.draws import Draws
from tfjax.augment.variations import EQUALISER_BANDS, equalise, equaliser_gain, low_pass, play, random_band
from tfjax.recipes.robust.backgrounds import Tables, background
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.crops import Crop
from tfjax.recipes.robust.front_end import band_powers, network_input
from tfjax.recipes.robust.takes import UNANNOTATED
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.levels import mean_square, noise_amplitude


class Truth(NamedTuple):
    mask: Array  # The frames that the example fills.
    active: Array  # (steps, classes): where each class sounds.
    onsets: Array  # (steps, classes): 1 at an onset, and falling to 0 around it.
    marked: Array  # The network's steps for which those two can be known from the sound and the annotations.
    labelled: Array  # Whether the window's label is known: it holds an event, or is all annotated.


def make_examples(
    settings: RobustSettings, classes: int, tables: Tables, crops: Crop, keys: Array
) -> tuple[Array, Truth]:
    """The network's input for each crop."""
    front_end = settings.front_end
    audio, truth, colour, hidden = _mixtures(settings, classes, tables, crops, keys, front_end.frequencies())
    powers = band_powers(front_end, audio, None)[:, : settings.window_frames] * colour[:, None]
    return network_input(powers, truth.mask, front_end) * ~hidden[:, None, None], truth


def make_sounds(
    settings: RobustSettings, classes: int, tables: Tables, crops: Crop, keys: Array
) -> tuple[Array, Truth]:
    """The same examples as `(batch, frames, hop)` samples, for an encoder, which has a front end of its own."""
    assert settings.window_frames
    hertz = np.linspace(0, settings.sample_rate / 2, EQUALISER_BANDS)
    audio, truth, colour, hidden = _mixtures(settings, classes, tables, crops, keys, hertz)
    audio = equalise(audio, jnp.sqrt(colour) * ~hidden)
    return audio.reshape(len(audio), settings.window_frames, -1), truth


def _mixtures(
    settings: RobustSettings, classes: int, tables: Tables, crops: Crop, keys: Array, hertz: np.ndarray
) -> tuple[Array, Truth, Array, Array]:
    """Each example's samples and truth, and at `hertz` its colour and its hidden band."""
    augmentation = settings.augmentation

    def one(crop: Crop, key: Array) -> tuple[Array, Truth, Array, Array]:
        draw = Draws(key)
        audio, truth = mix_window(settings, classes, tables, crop, draw)
        colour = equaliser_gain(draw, hertz, deviation_db=(0, augmentation.equaliser_db))
        hidden = draw.chance(augmentation.hidden_share) & random_band(draw, 2 * hertz / settings.sample_rate)
        return audio, truth, colour, hidden

    return jax.vmap(one)(crops, keys)


def mix_window(settings: RobustSettings, classes: int, tables: Tables, crop: Crop, draw: Draws) -> tuple[Array, Truth]:
    """The samples of one example."""
    augmentation, frames = settings.augmentation, settings.window_frames
    assert frames
    signal = play(crop.samples, crop.speed, frames * settings.hop)
    mask = (crop.span[0] <= jnp.arange(frames)) & (jnp.arange(frames) < crop.span[1])

    snr = draw.uniform(augmentation.lowest_snr, augmentation.highest_snr, skew=augmentation.snr_skew)
    bonus = jnp.where(
        crop.is_recorded, augmentation.recorded_snr_bonus, (crop.speed != 1) * augmentation.varied_snr_bonus
    )
    snr = jnp.where(crop.is_distractor, jnp.minimum(snr, augmentation.loudest_distractor), snr + bonus)
    clean_share = jnp.where(crop.is_recorded, augmentation.recorded_clean_share, augmentation.clean_share)
    clean = (draw.uniform() < clean_share) & ~crop.is_distractor
    distractor = mean_square(signal.reshape(frames * settings.front_end.subframes, -1)) * crop.is_distractor
    noise = background(settings, tables, mask, noise_amplitude(~clean, snr), distractor, draw)
    sound = ((signal * ~crop.is_distractor + noise).reshape(frames, -1) * mask[:, None]).ravel()
    if settings.sample_rate > SAMPLE_RATE:
        sound = low_pass(sound, crop.cutoff)

    active, onsets, unknown = _targets(settings, classes, crop.events)
    inside = mask.reshape(-1, settings.stride).any(1)
    marked = inside & ~unknown & (~active.any(1) | clean | (snr >= augmentation.faintest_onset))
    active &= inside[:, None]
    return sound, Truth(mask, active, onsets, marked, active.any() | ~unknown.any())


def _targets(settings: RobustSettings, classes: int, events: Array) -> tuple[Array, Array, Array]:
    onset, offset, target = events.T
    member, half = jax.nn.one_hot(target.astype(jnp.int32), classes), settings.stride / 2
    middle = jnp.arange(0, settings.window_frames or 0, settings.stride)[:, None] + half - 0.5  # Of each step.
    # Even a point in time lasts as long as its onset's mark.
    sounding = (middle + half > onset) & (middle < jnp.maximum(offset, onset + settings.onset_frames))
    near = jnp.clip(1.5 - abs(middle - onset) / settings.onset_frames, 0, 1)
    unknown = ((target == UNANNOTATED) & (middle - half > onset) & (middle + half < offset)).any(1)
    return sounding.astype(member.dtype) @ member > 0, jnp.minimum(near @ member, 1), unknown
