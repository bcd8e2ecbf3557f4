"""The robust recipe's training examples: windows of clips, varied and mixed with noise inside the step.

All of it happens on band powers, so that no transform runs in the loop. Where a signal and a noise have the
powers `S` and `N`, their sum has `S + N + 2 r sqrt(S N)`. Both the grain of `N` and the correlation `r` are
read from tables made by putting white noise through the real front end.
"""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.features.powers import BandPowers
from tfjax.signal.arrays import divide
from tfjax.signal.random_noise import from_decibels, random_background, random_spectrum, smooth_curve
from tfjax.training.crops import Crop, Tables

VARIED_SNR_BONUS = 12  # An example is made hard by variation or by noise, seldom by both.
LOUDEST_DECOY, FAINTEST_MARK = 5, -8  # As SNRs.


@dataclasses.dataclass(frozen=True)
class Augmentation:
    """Shares are of all examples."""

    lowest_snr: float = -18.0
    highest_snr: float = 25.0
    clean_share: float = 0.08
    background_share: float = 0.2  # These hold no event.
    decoy_share: float = 0.12  # Those of them that hold a foreign sound: a clip's envelope on a random spectrum.
    embedded_share: float = 0.4  # Noise fills the window, as in a recording, and not only the clip's length.
    recorded_share: float = 0.5  # Of the noise, where recordings are given.
    varied_share: float | None = None  # Coloured and stretched by the amounts below. None follows the corpus.
    equaliser_db: float = 4.0
    frequency_stretch: float = 0.06
    time_stretch: float = 0.15


class Example(NamedTuple):
    powers: Array
    mask: Array
    active: Array  # The frames in which the event sounds.
    marked: Array  # The frames for which `active` can be known from the sound.
    is_event: Array


def make_example(
    augmentation: Augmentation, front_end: BandPowers, frames: int, tables: Tables, crop: Crop, key: Array
) -> Example:
    """One window of `frames` frames."""
    keys = jax.random.split(key, 4)
    u = jax.random.uniform(keys[0], (8,))
    is_event = u[0] >= augmentation.background_share
    is_decoy = ~is_event & (u[0] < augmentation.decoy_share)
    embedded = u[1] < augmentation.embedded_share

    varied = u[7] < (augmentation.varied_share or 0)
    speed = jnp.exp(varied * augmentation.time_stretch * (2 * u[2] - 1))
    reach = frames * speed
    # An embedded clip may be cut by the window's edge. Otherwise the window holds as much of it as it can.
    start = crop.centre - reach * (0.05 + 0.9 * u[3])
    slack = crop.length - reach
    start = jnp.where(embedded, start, jnp.clip(start, jnp.minimum(slack, 0), jnp.maximum(slack, 0)))
    source = jnp.floor(start + (jnp.arange(frames) + 0.5) * speed).astype(jnp.int32)
    in_clip = (source >= 0) & (source < crop.length)
    in_clip = in_clip.at[jnp.abs(source - crop.centre).argmin()].set(True)  # Also where a step skips a lone frame.
    mask = in_clip | embedded

    snr = augmentation.lowest_snr + (augmentation.highest_snr - augmentation.lowest_snr) * u[4] ** 1.5
    snr = jnp.where(is_event, snr + varied * VARIED_SNR_BONUS, jnp.minimum(snr, LOUDEST_DECOY))
    clean = (u[5] < augmentation.clean_share) & ~is_decoy

    signal = tables.clips[crop.row + jnp.clip(source, 0, crop.length - 1)] * (in_clip & (is_event | is_decoy))[:, None]
    if augmentation.varied_share:
        signal = jnp.where(varied, _vary(augmentation, front_end, signal, keys[1]), signal)
    signal = jnp.where(is_decoy, _decoy(front_end, tables, signal, keys[3]), signal)
    noise = _noise(augmentation, front_end, tables, mask, keys[2]) * jnp.where(clean, 0, from_decibels(-snr))
    cross = 2 * _stretch_of(tables.correlation, frames, u[6]) * jnp.sqrt(signal * noise)
    active = (source >= crop.onset) & (source < crop.offset) & is_event
    marked = mask & (~active | clean | (snr >= FAINTEST_MARK))
    return Example(jnp.maximum(signal + noise + cross, 0), mask, active, marked, is_event)


def _decoy(front_end: BandPowers, tables: Tables, signal: Array, key: Array) -> Array:
    """Noise of a random, resonant colour, which rises and falls as `signal` does."""
    place, tilt, resonances = jax.random.split(key, 3)
    frequencies, first = front_end.frequencies(), slice(front_end.bins)
    colour = random_spectrum(tilt, frequencies) * from_decibels(6 * smooth_curve(resonances, frequencies, 32))
    grain = _grain(front_end, tables, len(signal), place) * colour
    return grain * (signal[:, first].mean(1, keepdims=True) / grain[:, first].mean())


def _vary(augmentation: Augmentation, front_end: BandPowers, signal: Array, key: Array) -> Array:
    """Stretches the frequency axis and colours the sound a little."""
    stretch_key, colour_key = jax.random.split(key)
    if augmentation.frequency_stretch:
        stretch = jnp.exp(augmentation.frequency_stretch * jax.random.normal(stretch_key))
        parts, bins = [], np.arange(front_end.bins, dtype=np.float32)
        for feature, part in zip(front_end.images, jnp.split(signal, len(front_end.features), axis=-1), strict=True):
            centres = feature.frequencies()
            sources = bins + (stretch - 1) * (centres / np.gradient(centres)).astype(np.float32)
            parts.append(part @ jnp.maximum(1 - jnp.abs(jnp.clip(sources, 0, bins[-1]) - bins[:, None]), 0))
        signal = jnp.concatenate(parts, axis=-1)
    return signal * from_decibels(augmentation.equaliser_db * smooth_curve(colour_key, front_end.frequencies(), 8))


def _noise(augmentation: Augmentation, front_end: BandPowers, tables: Tables, mask: Array, key: Array) -> Array:
    """The band powers of a noise whose waveform has unit power over the masked frames."""
    choices, background, grain = jax.random.split(key, 3)
    u, frames, frequencies = jax.random.uniform(choices, (2,)), len(mask), front_end.frequencies()
    gain = random_background(background, frequencies, frames)
    widths = np.gradient(frequencies[: front_end.bins])
    power = (gain[:, : front_end.bins] @ (widths / widths.sum()).astype(np.float32) * mask).sum() / mask.sum()
    noise = _grain(front_end, tables, frames, grain) * (gain * divide(1, power))
    if tables.recorded is None:
        return noise
    return jnp.where(u[1] < augmentation.recorded_share, _stretch_of(tables.recorded, frames, u[0]), noise)


def _grain(front_end: BandPowers, tables: Tables, frames: int, key: Array) -> Array:
    """White noise's band powers. The spectrogram's bins are all alike, so they are also rotated.

    Without that, a network learns the table by heart, and takes any other noise for an event.
    """
    place, turn = jax.random.uniform(key, (2,))
    parts = jnp.split(_stretch_of(tables.white, frames, place), len(front_end.features), axis=-1)
    shift = (turn * front_end.bins).astype(jnp.int32)
    pairs = zip(front_end.features, parts, strict=True)
    return jnp.concatenate([jnp.roll(part, shift, -1) if name == "sif" else part for name, part in pairs], axis=-1)


def _stretch_of(table: Array, frames: int, place: Array) -> Array:
    return lax.dynamic_slice_in_dim(table, (place * (len(table) - frames)).astype(jnp.int32), frames)
