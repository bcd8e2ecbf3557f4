"""The noise behind one training example of the robust recipe."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.augment.draws import Draws
from tfjax.augment.modulation import random_envelope, random_spectrogram
from tfjax.augment.noise import random_tone, synthesise
from tfjax.augment.spectra import bumps_db, random_spectrum
from tfjax.recipes.robust.config import RobustSettings
from tfjax.recipes.robust.crops import Tables
from tfjax.signal.arrays import divide
from tfjax.signal.levels import from_decibels

NOISE_BANDS = 128
TONE_POWER = (0, 0.6)  # As a share of the noise's.


def background(
    settings: RobustSettings, tables: Tables, mask: Array, amplitude: Array, distractor: Array, draw: Draws
) -> Array:
    """Noise with the RMS `amplitude` over the masked frames, and a distractor with that power in each sub-frame."""
    noise, power = jnp.zeros(()), amplitude**2
    if tables.recorded is not None:
        recorded = draw.chance(settings.augmentation.recorded_share)
        noise = amplitude * recorded * _stretch(tables.recorded, len(mask), draw).ravel()
        power *= ~recorded
    tone_power = power * draw.chance(settings.augmentation.noise.tone) * draw.uniform(*TONE_POWER, skew=2)
    tone = jnp.sqrt(tone_power) * random_tone(draw, len(mask), settings.hop)
    return noise + tone + _broadband(settings, tables, mask, power - tone_power, distractor, draw)


def _broadband(
    settings: RobustSettings, tables: Tables, mask: Array, power: Array, distractor: Array, draw: Draws
) -> Array:
    """The noise and the distractor, synthesised as one from a spectrum for every two frames."""
    shares, subframes = settings.augmentation.noise, settings.front_end.subframes
    hertz, spectra = np.linspace(0, settings.sample_rate / 2, NOISE_BANDS), len(mask) // 2 + 1
    gain = random_spectrogram(draw, hertz, spectra, shares)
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
