"""The noise behind one training example of the robust recipe."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.augment.draws import Draws
from tfjax.augment.noise import hum_samples, voiced_excitation
from tfjax.augment.synthetic import Sources, stretch, synthetic_noise
from tfjax.recipes.robust.config import RobustSettings
from tfjax.signal.levels import from_decibels, unit_power

MAINS_DB = (0, 26)  # Above the rest of the noise.
NORMALS = 2**21
LEAST_RECORDED_FRAMES = 4000


class Tables(NamedTuple):
    """What noise is made from. It is put on every device once."""

    recorded: Array | None  # Noises of unit power, in rows of one hop.
    normals: Array  # These three are the `Sources`. Reading normal numbers is much faster than drawing them.
    voiced: Array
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
        noise = amplitude * recorded * stretch(tables.recorded, len(mask), draw).ravel()
        power *= ~recorded
    hum = draw.chance(settings.augmentation.mains_share) * from_decibels(draw.uniform(*MAINS_DB))
    noise += amplitude * jnp.sqrt(hum) * hum_samples(draw, len(mask), settings.hop, settings.sample_rate)
    sources = Sources(tables.normals, tables.voiced, tables.pitches)
    shares = settings.augmentation.noise
    tone, broadband = synthetic_noise(draw, sources, shares, settings.sample_rate, mask, power, distractor)
    return noise + tone + broadband
