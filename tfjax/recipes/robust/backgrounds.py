"""The noise behind one training example of the robust recipe."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.augment.draws import Draws
from tfjax.augment.modulation import random_envelope, random_spectrogram
from tfjax.augment.noise import mains_hum, random_tone, synthesise, voiced_excitation
from tfjax.augment.spectra import bumps_db, random_spectrum
from tfjax.recipes.robust.config import RobustSettings
from tfjax.signal.arrays import divide
from tfjax.signal.levels import from_decibels, unit_power

NOISE_BANDS = 128
TONE_POWER = (0, 0.6)  # As a share of the noise's.
MAINS_DB = (0, 26)  # Above the rest of the noise.
NORMALS = 2**21
LEAST_RECORDED_FRAMES = 4000


class Tables(NamedTuple):
    """What noise is made from. It is put on every device once."""

    recorded: Array | None  # Noises of unit power, in rows of one hop.
    normals: Array  # Complex standard normal numbers. Reading them is much faster than drawing them.
    voiced: Array  # Spectra two hops apart.
    pitches: Array  # The strongest frequencies of some events of each class, in Hz.

    @classmethod
    def of(cls, settings: RobustSettings, noises: Sequence[np.ndarray], pitches: np.ndarray, seed: int) -> "Tables":
        rng, hop = np.random.default_rng([seed, 6]), settings.hop
        size = max(NORMALS, 4 * (settings.window_frames or 0) * hop)
        # Each noise is repeated to a least length, so that a short one is drawn too and fills a window.
        least = max(LEAST_RECORDED_FRAMES // max(len(noises) // 8, 1), settings.window_frames or 0)
        rows = [np.resize(unit_power(noise), (max(len(noise) // hop, least), hop)) for noise in noises]
        normals = rng.standard_normal(2 * size, np.float32).view(np.complex64)
        voiced = voiced_excitation(rng, size // (2 * hop), 2 * hop, settings.sample_rate)
        return cls._make([np.concatenate(rows) if rows else None, normals, voiced, pitches.astype(np.float32)])


def background(
    settings: RobustSettings, tables: Tables, mask: Array, amplitude: Array, distractor: Array, draw: Draws
) -> Array:
    """Noise with the RMS `amplitude` over the masked frames, and a distractor with that power in each sub-frame."""
    noise, power = jnp.zeros(()), amplitude**2
    if tables.recorded is not None:
        recorded = draw.chance(settings.augmentation.recorded_share)
        noise = amplitude * recorded * _stretch(tables.recorded, len(mask), draw).ravel()
        power *= ~recorded
    hum = draw.chance(settings.augmentation.mains_share) * from_decibels(draw.uniform(*MAINS_DB))
    noise += amplitude * jnp.sqrt(hum) * mains_hum(draw, len(mask), settings.hop, settings.sample_rate)
    tone_power = power * draw.chance(settings.augmentation.noise.tone) * draw.uniform(*TONE_POWER, skew=2)
    tone = jnp.sqrt(tone_power) * random_tone(draw, len(mask), settings.hop)
    return noise + tone + _broadband(settings, tables, mask, power - tone_power, distractor, draw)


def _broadband(
    settings: RobustSettings, tables: Tables, mask: Array, power: Array, distractor: Array, draw: Draws
) -> Array:
    """The noise and the distractor, synthesised as one from a spectrum for every two frames."""
    shares, subframes = settings.augmentation.noise, settings.front_end.subframes
    hertz, spectra = np.linspace(0, settings.sample_rate / 2, NOISE_BANDS), len(mask) // 2 + 1
    gain = random_spectrogram(draw, hertz, spectra, shares, tables.pitches)
    gain *= divide(power * mask.sum(), jnp.repeat(gain[:-1].mean(1), 2) @ mask)
    colour = random_spectrum(draw, hertz, shares) * from_decibels(bumps_db(draw, hertz, deviation_db=(6, 6), knots=32))
    slow = jnp.pad(distractor, subframes).reshape(spectra, -1).mean(1)
    gain += slow[:, None] * (colour / colour.mean())

    white = _stretch(tables.normals, spectra * (2 * settings.hop + 1), draw).reshape(spectra, -1)
    noise = synthesise(gain, jnp.where(draw.chance(shares.voiced), _stretch(tables.voiced, spectra, draw), white))
    # What changes from sub-frame to sub-frame is a gain on the waveform.
    wanted = power * random_envelope(draw, _stretch(tables.normals, len(distractor), draw).real, shares) + distractor
    made = power + jnp.repeat(slow, 2 * subframes)[subframes:-subframes]
    return (noise.reshape(len(distractor), -1) * jnp.sqrt(divide(wanted, made))[:, None]).ravel()


def _stretch(table: Array, size: int, draw: Draws) -> Array:
    """`size` rows from a random place."""
    return lax.dynamic_slice_in_dim(table, draw.uniform(0, len(table) - size).astype(jnp.int32), size)
