"""The robust recipe's training examples: windows of clips, varied and mixed with noise inside the step.

The mixing is done on waveforms, and the front end runs on the mixture. So the transforms agree with each other as
they do on real sound, and a network cannot learn from a disagreement that it will never meet.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from tfjax.augment.draws import Draws
from tfjax.augment.variations import play, random_band, random_equaliser, random_speed
from tfjax.recipes.robust.backgrounds import background
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.crops import Crop, Tables
from tfjax.recipes.robust.front_end import band_powers, network_input
from tfjax.signal.levels import mean_square, noise_amplitude

EDGE = 0.05  # The share of a window, at each end, in which a crop's centre never lies.


class Truth(NamedTuple):
    mask: Array
    active: Array  # The frames in which the event sounds.
    marked: Array  # The frames for which `active` can be known from the sound.
    is_event: Array


def make_examples(settings: RobustSettings, tables: Tables, crops: Crop, keys: Array) -> tuple[Array, Truth]:
    """The network's input for a window of each crop."""
    front_end, augmentation = settings.front_end, settings.augmentation
    hertz = front_end.frequencies()

    def one(crop: Crop, key: Array) -> tuple[Array, Truth, Array, Array]:
        draw = Draws(key)
        audio, truth = mix_window(settings, tables, crop, draw)
        colour = random_equaliser(draw, hertz, deviation_db=augmentation.equaliser_db)
        hidden = draw.chance(augmentation.hidden_share) & random_band(draw, 2 * hertz / front_end.sample_rate)
        return audio, truth, colour, hidden

    audio, truth, colour, hidden = jax.vmap(one)(crops, keys)
    powers = band_powers(front_end, audio, None)[:, : settings.window_frames] * colour[:, None]
    return network_input(powers, truth.mask, front_end) * ~hidden[:, None, None], truth


def mix_window(settings: RobustSettings, tables: Tables, crop: Crop, draw: Draws) -> tuple[Array, Truth]:
    """The samples of one example."""
    augmentation, frames = settings.augmentation, settings.window_frames
    assert frames and augmentation.variety is not None
    distracting = min(augmentation.distractor_share, augmentation.background_share)
    is_distractor, is_empty = draw.one_of(distracting, augmentation.background_share - distracting)
    is_event, embedded = ~(is_distractor | is_empty), draw.chance(augmentation.embedded_share)
    varied = draw.chance(augmentation.variety * augmentation.varied_share)
    change = augmentation.variety * augmentation.speed_change
    speed = jnp.where(varied, random_speed(draw, change=change), 1)

    start = _first_frame(crop, frames * speed, embedded, draw)
    source = start + (jnp.arange(frames) * speed).astype(jnp.int32)
    in_clip = (source >= 0) & (source < crop.length)
    in_clip = in_clip.at[jnp.abs(source - crop.centre).argmin()].set(True)  # Also where a step skips a lone frame.
    mask = in_clip | embedded
    samples = _clip_samples(tables.clips, crop, start - 1, math.ceil(frames * math.exp(change)) + 2)
    delay = draw.uniform(0, settings.hop).astype(jnp.int32)
    signal = play(samples, settings.hop - delay, speed, frames * settings.hop)

    snr = draw.uniform(augmentation.lowest_snr, augmentation.highest_snr, skew=augmentation.snr_skew)
    snr = jnp.where(
        is_event, snr + varied * augmentation.varied_snr_bonus, jnp.minimum(snr, augmentation.loudest_distractor)
    )
    clean = draw.chance(augmentation.clean_share) & ~is_distractor
    distractor = mean_square(signal.reshape(frames * settings.front_end.subframes, -1)) * is_distractor
    noise = background(settings, tables, mask, noise_amplitude(~clean, snr), distractor, draw)
    sound = signal * is_event + (noise.reshape(frames, -1) * mask[:, None]).ravel()

    active = (source >= crop.onset) & (source < crop.offset) & is_event
    marked = mask & (~active | clean | (snr >= augmentation.faintest_onset))
    return sound, Truth(mask, active, marked, is_event)


def _first_frame(crop: Crop, reach: Array, embedded: Array, draw: Draws) -> Array:
    """An embedded clip may be cut by the window's edge. Otherwise the window holds as much of it as it can."""
    start = crop.centre - reach * draw.uniform(EDGE, 1 - EDGE)
    slack = crop.length + 1 - reach  # With a frame to spare, for the delay.
    start = jnp.where(embedded, start, jnp.clip(start, jnp.minimum(slack, 0), jnp.maximum(slack, 0)))
    return jnp.ceil(start).astype(jnp.int32)


def _clip_samples(table: Array, crop: Crop, start: Array, frames: int) -> Array:
    """The samples of `frames` frames of a clip, from its frame `start`. Past its ends, they are zero."""
    rows = start + jnp.arange(frames)
    return (table[crop.row + rows.clip(0, crop.length - 1)] * ((rows >= 0) & (rows < crop.length))[:, None]).ravel()
