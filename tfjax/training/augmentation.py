"""The robust recipe's training examples: windows of clips, varied and mixed with noise inside the step.

The mixing is done on waveforms, and the front end runs on the mixture. So the transforms agree with each other as
they do on real sound, and a network cannot learn from a disagreement that it will never meet.
"""

import dataclasses
import functools
import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.features.powers import TICKS, BandPowers, band_powers, network_input
from tfjax.signal.random_noise import from_decibels, smooth_curve
from tfjax.training.backgrounds import stretch_of, synthetic_background
from tfjax.training.crops import Crop, Tables

VARIED_SNR_BONUS = 12  # An example is made hard by variation or by noise, seldom by both.
LOUDEST_DECOY, FAINTEST_MARK = 5, -8  # As SNRs.


@dataclasses.dataclass(frozen=True)
class Augmentation:
    """Shares are of all examples."""

    lowest_snr: float = -16.0
    highest_snr: float = 18.0
    clean_share: float = 0.15
    background_share: float = 0.15  # These hold no event.
    decoy_share: float = 0.09  # Those of them that hold a foreign sound: a clip's envelope on a random spectrum.
    embedded_share: float = 0.3  # Noise fills the window, as in a recording, and not only the clip's length.
    recorded_share: float = 0.5  # Of the noise, where recordings are given.
    varied_share: float = 0.25  # These are played faster or slower, by up to `speed_change`.
    speed_change: float = 0.06
    variety: float | None = None  # Scales the last two. None follows the corpus.
    equaliser_db: float = 6.0  # The deviation of the strongest random colouring.
    hidden_share: float = 0.3  # These lose a band of up to a fifth of the spectrum.


class Truth(NamedTuple):
    mask: Array
    active: Array  # The frames in which the event sounds.
    marked: Array  # The frames for which `active` can be known from the sound.
    is_event: Array


def make_examples(
    augmentation: Augmentation, front_end: BandPowers, frames: int, tables: Tables, crops: Crop, keys: Array
) -> tuple[Array, Truth]:
    """The network's input for a window of each crop."""
    mixing, colouring = jax.vmap(jax.random.split, out_axes=1)(keys)
    audio, truth = jax.vmap(functools.partial(mix_window, augmentation, front_end, frames, tables))(crops, mixing)
    colour, shown = jax.vmap(functools.partial(_colour, augmentation, front_end))(colouring)
    powers = band_powers(front_end, audio, None)[:, :frames] * colour[:, None]
    return network_input(powers, truth.mask, front_end) * shown[:, None, None], truth


def mix_window(
    augmentation: Augmentation, front_end: BandPowers, frames: int, tables: Tables, crop: Crop, key: Array
) -> tuple[Array, Truth]:
    """The samples of `frames` frames."""
    choices, noise_key = jax.random.split(key)
    u = jax.random.uniform(choices, (10,))
    is_event = u[0] >= augmentation.background_share
    is_decoy = ~is_event & (u[0] < augmentation.decoy_share)
    embedded = u[1] < augmentation.embedded_share

    variety = 1 if augmentation.variety is None else augmentation.variety
    varied, change = u[7] < variety * augmentation.varied_share, abs(variety * augmentation.speed_change)
    speed = jnp.exp(varied * change * (2 * u[2] - 1))
    reach = frames * speed
    # An embedded clip may be cut by the window's edge. Otherwise the window holds as much of it as it can.
    start = crop.centre - reach * (0.05 + 0.9 * u[3])
    slack = crop.length + 1 - reach  # With a frame to spare, for the delay.
    start = jnp.where(embedded, start, jnp.clip(start, jnp.minimum(slack, 0), jnp.maximum(slack, 0)))
    start = jnp.ceil(start).astype(jnp.int32)
    source = start + (jnp.arange(frames) * speed).astype(jnp.int32)
    in_clip = (source >= 0) & (source < crop.length)
    in_clip = in_clip.at[jnp.abs(source - crop.centre).argmin()].set(True)  # Also where a step skips a lone frame.
    mask = in_clip | embedded

    snr = augmentation.lowest_snr + (augmentation.highest_snr - augmentation.lowest_snr) * u[4] ** 1.5
    snr = jnp.where(is_event, snr + varied * VARIED_SNR_BONUS, jnp.minimum(snr, LOUDEST_DECOY))
    clean = (u[5] < augmentation.clean_share) & ~is_decoy
    level = jnp.where(clean, 0, from_decibels(-snr))

    signal = _play(tables.clips, crop, start, frames, u[6], speed, math.exp(change))
    decoy = jnp.square(signal).reshape(frames * TICKS, -1).mean(1) * is_decoy
    noise = jnp.zeros_like(signal)
    if tables.recorded is not None:
        recorded = u[8] < augmentation.recorded_share
        noise = stretch_of(tables.recorded, frames, u[9]).ravel() * jnp.sqrt(level * recorded)
        level *= ~recorded
    noise += synthetic_background(front_end, tables, mask, level, decoy, noise_key)
    sound = signal * is_event + (noise.reshape(frames, -1) * mask[:, None]).ravel()

    active = (source >= crop.onset) & (source < crop.offset) & is_event
    marked = mask & (~active | clean | (snr >= FAINTEST_MARK))
    return sound, Truth(mask, active, marked, is_event)


def _colour(augmentation: Augmentation, front_end: BandPowers, key: Array) -> tuple[Array, Array]:
    """For each column of band powers: a gain, and whether the network may see it."""
    choices, curve = jax.random.split(key)
    u, hertz = jax.random.uniform(choices, (4,)), front_end.frequencies()
    hidden = (u[0] < augmentation.hidden_share) & (abs(2 * hertz / front_end.sample_rate - u[1]) < 0.1 * u[2])
    return from_decibels(augmentation.equaliser_db * u[3] * smooth_curve(curve, hertz, 8)), ~hidden


def _play(table: Array, crop: Crop, start: Array, frames: int, delay: Array, speed: Array, fastest: float) -> Array:
    """A clip's samples from its frame `start`, late by the share `delay` of a hop. Past its ends, they are zero."""
    hop = table.shape[1]
    rows = start - 1 + jnp.arange(math.ceil(frames * fastest) + 2)
    samples = (table[crop.row + rows.clip(0, crop.length - 1)] * ((rows >= 0) & (rows < crop.length))[:, None]).ravel()
    first = hop - (delay * hop).astype(jnp.int32)
    places = np.arange(frames * hop, dtype=np.float32) * speed
    whole = places.astype(jnp.int32)
    left, right = (samples.at[first + whole + k].get(mode="clip") for k in (0, 1))
    return left + (right - left) * (places - whole)
