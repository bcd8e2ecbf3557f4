"""One synthetic noise, with every trait that it may have."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.augment.draws import Draws
from tfjax.augment.modulation import random_envelope, random_spectrogram
from tfjax.augment.noise import synthesise, tone_samples
from tfjax.augment.shares import NoiseShares
from tfjax.augment.spectra import bumps_db, random_spectrum
from tfjax.signal.arrays import divide
from tfjax.signal.levels import from_decibels

NOISE_BANDS = 128
TONE_POWER = (0, 0.6)  # As a share of the noise's.


class Sources(NamedTuple):
    """What a noise is made from."""

    normals: Array  # Complex standard normal numbers.
    voiced: Array  # From `voiced_excitation`: spectra two hops apart.
    pitches: Array | None = None  # Where some of its resonances lie, in Hz.

    @property
    def hop(self) -> int:
        return self.voiced.shape[1] // 2


def synthetic_noise(
    draw: Draws, sources: Sources, shares: NoiseShares, sample_rate: float, mask: Array, power: Array, distractor: Array
) -> tuple[Array, Array]:
    """A noise's tone, and the rest of it. Each has a hop of samples for each of an even number of frames.

    Together they have `power` over the frames in `mask`. A distractor is added, with the given power in each sub-frame.
    """
    tone_power = power * draw.chance(shares.tone) * draw.uniform(*TONE_POWER, skew=2)
    tone = jnp.sqrt(tone_power) * tone_samples(draw, len(mask), sources.hop)
    return tone, _broadband(draw, sources, shares, sample_rate, mask, power - tone_power, distractor)


def _broadband(
    draw: Draws, sources: Sources, shares: NoiseShares, sample_rate: float, mask: Array, power: Array, distractor: Array
) -> Array:
    """The noise and the distractor, synthesised as one from a spectrum for every two frames."""
    subframes = len(distractor) // len(mask)
    hertz, spectra = np.linspace(0, sample_rate / 2, NOISE_BANDS), len(mask) // 2 + 1
    gain = random_spectrogram(draw, hertz, spectra, shares, sources.pitches)
    gain *= divide(power * mask.sum(), jnp.repeat(gain[:-1].mean(1), 2) @ mask)
    colour = random_spectrum(draw, hertz, shares) * from_decibels(bumps_db(draw, hertz, deviation_db=(6, 6), knots=32))
    slow = jnp.pad(distractor, subframes).reshape(spectra, -1).mean(1)
    gain += slow[:, None] * (colour / colour.mean())

    white = stretch(sources.normals, spectra * (2 * sources.hop + 1), draw).reshape(spectra, -1)
    noise = synthesise(gain, jnp.where(draw.chance(shares.voiced), stretch(sources.voiced, spectra, draw), white))
    # What changes from sub-frame to sub-frame is a gain on the waveform.
    wanted = power * random_envelope(draw, stretch(sources.normals, len(distractor), draw).real, shares) + distractor
    made = power + jnp.repeat(slow, 2 * subframes)[subframes:-subframes]
    return (noise.reshape(len(distractor), -1) * jnp.sqrt(divide(wanted, made))[:, None]).ravel()


def stretch(table: Array, size: int, draw: Draws) -> Array:
    """`size` rows from a random place."""
    return lax.dynamic_slice_in_dim(table, draw.uniform(0, len(table) - size).astype(jnp.int32), size)
