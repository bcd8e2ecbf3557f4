"""The robust recipe's noises, for any batch, length and sample rate."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tfjax.augment.calling import Drawn, DrawnPositive, DrawnShare, Keys, for_each_clip, sometimes
from tfjax.augment.draws import Draws
from tfjax.augment.noise import hum_samples, synthesise, taper, tone_samples, voiced_excitation
from tfjax.augment.shares import NoiseShares
from tfjax.augment.spectra import tilt_db
from tfjax.augment.synthetic import Sources, synthetic_noise
from tfjax.errors import InputError, require_positive
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.calling import ContinuousShare
from tfjax.signal.framing import Audio, Lengths, zero_padding
from tfjax.signal.levels import from_decibels, unit_power
from tfjax.signal.mixing import mix_at_snr

Shape = int | tuple[int, ...]

SUBFRAMES = 8  # In a frame. Each lasts about a millisecond.
LONGEST_NOISE = 1300  # In frames. The cost of one noise grows with the square of its length.
COLOUR_HOP, COLOUR_CORNER_HZ = 512, 20
MOST_KNOTS = 256  # In the wavering of a tone.


@for_each_clip
def add_noise(
    key: Keys,
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = SAMPLE_RATE,
    snr_db: Drawn = (0, 20),
    shares: NoiseShares = NoiseShares(),
    share: ContinuousShare = 1.0,
) -> Audio:
    """Mixes each clip with a `random_noise` of its own, as `mix_at_snr` does.

    Args:
        key: One key, or one for each clip.
        audio: `(..., samples)`, floating point.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        snr_db: The signal-to-noise ratio, as a range or one number.
        shares: How often the noise has each trait.
        share: The chance that a clip is changed.
    """
    key, noise_key = jax.random.split(key)
    draw, noise = Draws(key), random_noise(noise_key, max(len(audio), 1), sample_rate=sample_rate, shares=shares)
    noisy = mix_at_snr(audio, noise, draw.uniform(*snr_db), lengths=lengths)
    return sometimes(draw, share, noisy, zero_padding(audio, lengths))


@for_each_clip
def random_noise(
    key: Keys, shape: Shape, *, sample_rate: float = SAMPLE_RATE, shares: NoiseShares = NoiseShares()
) -> Audio:
    """The noise that the robust recipe trains in, at unit power: a random spectrum, which may drift, throb or babble.

    A clip of more than about 10 s is a chain of such noises.

    Args:
        key: One key, or one for each clip.
        shape: `(..., samples)`.
        sample_rate: In Hz.
        shares: How often the noise has each trait.
    """
    if not isinstance(shares, NoiseShares):
        raise InputError(f"shares={shares!r} must be a NoiseShares")
    hop, needed = _hop(sample_rate), _frames(shape, _hop(sample_rate))
    pieces = -(-needed // LONGEST_NOISE)
    frames = -(-needed // pieces) // 2 * 2 + 2  # Even, with one to spare, in which the next noise takes over.
    voiced = _voices(frames + 256, 2 * hop, sample_rate)

    def piece(key: Array) -> Array:
        key, normals_key = jax.random.split(key)
        sources = Sources(_normals(normals_key, (frames // 2 + 1) * (2 * hop + 1)), jnp.asarray(voiced))
        whole, power, none = jnp.ones(frames, bool), jnp.float32(1), jnp.zeros(frames * SUBFRAMES, jnp.float32)
        return jnp.add(*synthetic_noise(Draws(key), sources, shares, sample_rate, whole, power, none))

    noises = lax.map(piece, jax.random.split(key, pieces))
    joints = noises[:, :hop] * taper(hop)[:hop] + jnp.roll(noises[:, -hop:], 1, axis=0) * taper(hop)[hop:]
    return _filling(shape, jnp.hstack([joints, noises[:, hop:-hop]]))


@for_each_clip
def coloured_noise(key: Keys, shape: Shape, *, sample_rate: float = SAMPLE_RATE, slope_db: Drawn = (-6, 0)) -> Audio:
    """Steady Gaussian noise of unit power, whose spectrum has one slope.

    Args:
        key: One key, or one for each clip.
        shape: `(..., samples)`.
        sample_rate: In Hz.
        slope_db: In dB an octave, as a range or one number. White is 0, pink -3 and brown -6.
    """
    require_positive(sample_rate=sample_rate)
    key, normals_key = jax.random.split(key)
    hertz, corner = np.linspace(0, sample_rate / 2, COLOUR_HOP + 1, dtype=np.float32), COLOUR_CORNER_HZ
    level = tilt_db(key, hertz, NoiseShares(falling=0, rising=0), mild=slope_db, corner_hz=(corner, corner))
    excitation = _normals(normals_key, _frames(shape, COLOUR_HOP) + 1, len(hertz))
    return _filling(shape, synthesise(from_decibels(level - level.max())[None], excitation))


@for_each_clip
def random_tone(
    key: Keys,
    shape: Shape,
    *,
    sample_rate: float = SAMPLE_RATE,
    pitch_hz: DrawnPositive = (100, 8000),
    waver: DrawnShare = (0, 0.01),
) -> Audio:
    """A whine of unit power.

    Args:
        key: One key, or one for each clip.
        shape: `(..., samples)`.
        sample_rate: In Hz.
        pitch_hz: Its frequency, as a range or one number. The range ends at 98% of Nyquist, if not before.
        waver: The deviation of the pitch over time, as a share of it: a range or one number.
    """
    hop, frames = _hop(sample_rate), _frames(shape, _hop(sample_rate))
    low, high = jnp.minimum(2 * pitch_hz / sample_rate, 0.98)
    knot_frames = max(12, frames // MOST_KNOTS)
    return _filling(shape, tone_samples(key, frames, hop, band_share=(low, high), waver=waver, knot_frames=knot_frames))


@for_each_clip
def mains_hum(key: Keys, shape: Shape, *, sample_rate: float = SAMPLE_RATE, roll_off: Drawn = (0.5, 6)) -> Audio:
    """A hum of unit power: six harmonics of 50 or 60 Hz.

    Args:
        key: One key, or one for each clip.
        shape: `(..., samples)`.
        sample_rate: In Hz.
        roll_off: Harmonic `k` has an amplitude of up to `k ** -roll_off`. It is a range or one number.
    """
    hop, second = _hop(sample_rate), max(round(sample_rate), 1)  # Either pitch repeats after a second.
    hum = hum_samples(key, _frames(second, hop), hop, second, roll_off=roll_off)[:second]
    return _filling(shape, jnp.tile(hum, _frames(shape, second)))


def _hop(sample_rate: float) -> int:
    require_positive(sample_rate=sample_rate)
    return SUBFRAMES * max(round(sample_rate / 1000), 1)


def _frames(shape: Shape, hop: int) -> int:
    return int(np.prod(shape)) // hop + 1


def _filling(shape: Shape, sound: Array) -> Array:
    return unit_power(sound.ravel()[: np.prod(shape)]).astype(jnp.float32)


def _normals(key: Array, *shape: int) -> Array:
    return lax.complex(*jax.random.normal(key, (2, *shape), jnp.float32))


@functools.lru_cache(maxsize=8)
def _voices(frames: int, hop: int, sample_rate: float) -> np.ndarray:
    """One table of voices, from which each noise that has them takes a random stretch."""
    return voiced_excitation(np.random.default_rng(0), frames, hop, round(sample_rate))
