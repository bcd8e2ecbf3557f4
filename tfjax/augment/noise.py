"""Synthetic noise as samples: an excitation under a gain in time and frequency, and pure tones."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Complex, Float

from tfjax.augment.draws import Draws, Key, Span, interpolation, smooth_curve
from tfjax.augment.spectra import random_spectrum
from tfjax.signal.fourier import irfft
from tfjax.signal.levels import unit_power


def synthesise(
    gain: Float[Array, "frames bands"], excitation: Complex[Array, "frames bins"]
) -> Float[Array, " samples"]:
    """Noise with the power `gain`, whose bands run evenly from 0 Hz to Nyquist.

    Both parts of `excitation` are standard normal, or it comes from `voiced_excitation`. Frames are `bins - 1` samples
    apart, and the noise runs from the first one's centre to the last one's.
    """
    hop = excitation.shape[1] - 1
    spectra = excitation * (jnp.sqrt(gain) @ interpolation(np.arange(hop + 1), gain.shape[1]))
    frames = irfft(spectra, 2 * hop) * (taper(hop) * hop**0.5)
    return (frames[1:, :hop] + frames[:-1, hop:]).ravel()


def voiced_excitation(
    rng: np.random.Generator, frames: int, hop: int, sample_rate: int, *, pitch_hz: float = 150, voices: int = 3
) -> np.ndarray:
    """The spectra of a white sound with sharp, gliding harmonics: pulse trains that take turns to lead.

    A gain on Gaussian noise cannot make harmonics this sharp, so a network would take any voice for an event.
    """
    samples, breath = np.arange((frames + 1) * hop), 0.3

    def wander(deviation: float, seconds: float) -> np.ndarray:
        knots = samples / (seconds * sample_rate)
        return deviation * np.interp(knots, np.arange(int(knots[-1]) + 2), rng.standard_normal(int(knots[-1]) + 2))

    sound, power = rng.standard_normal(len(samples)) * breath, np.full(len(samples), breath**2)
    for _ in range(voices):
        speaker, intonation, syllables = wander(0.45, seconds=2), wander(0.06, seconds=0.13), wander(1, seconds=0.25)
        rate, level = pitch_hz / sample_rate * np.exp(speaker + intonation), np.exp(syllables)
        sound += level * (np.diff(np.floor(rate.cumsum()), prepend=0) - rate) / np.sqrt(rate)
        power += level**2
    pieces = np.lib.stride_tricks.sliding_window_view(sound / np.sqrt(power), 2 * hop)[::hop]
    return (np.fft.rfft(pieces * taper(hop)) / hop**0.5).astype(np.complex64)


def tone_samples(
    key: Key, frames: int, hop: int, *, band_share: Span = (0.02, 0.92), waver: Span = (0, 0.01), knot_frames: int = 12
) -> Float[Array, " samples"]:
    """`frames * hop` samples of a tone of unit power, whose pitch is steady or wavers by a small share."""
    draw = Draws.of(key)
    radians = np.pi * draw.uniform(*band_share)
    wavering = draw.uniform(*waver, skew=2) * smooth_curve(draw, np.arange(frames), frames // knot_frames + 2)
    starts = jnp.cumsum(radians * hop * (1 + wavering) % (2 * np.pi))
    return _sines(starts[:, None], radians[None], jnp.ones(1), hop)


def hum_samples(
    key: Key, frames: int, hop: int, sample_rate: int, *, harmonics: int = 6, roll_off: Span = (0.5, 6)
) -> Float[Array, " samples"]:
    """`frames * hop` samples of 50 or 60 Hz, of unit power. Harmonic `k` has an amplitude of up to `k ** -roll_off`."""
    draw, order = Draws.of(key), np.arange(1, harmonics + 1, dtype=np.float32)
    radians = 2 * np.pi * jnp.where(draw.chance(0.5), 50, 60) / sample_rate * order
    levels = order ** -draw.uniform(*roll_off) * draw.uniform(0.1, 1, shape=(harmonics,))
    starts = draw.uniform(0, 2 * np.pi, shape=(harmonics,)) + radians * hop * np.arange(frames)[:, None]
    return _sines(starts, radians, levels / jnp.linalg.norm(levels), hop)


def _sines(starts: Array, radians: Array, levels: Array, hop: int) -> Array:
    """Tones with these RMS levels, from their phases at each frame's start, since a sine for every sample is slow."""
    within = radians[:, None] * np.arange(hop, dtype=np.float32)
    at_starts = jnp.hstack([levels * jnp.sin(starts), levels * jnp.cos(starts)])
    return 2**0.5 * (at_starts @ jnp.vstack([jnp.cos(within), jnp.sin(within)])).ravel()


def coloured_noises(sample_rate: int, seed: int, count: int = 64) -> list[np.ndarray]:
    """Steady noises with random spectra, to train in where no recordings are given. They wrap without a seam."""
    size = 1 << (2 * sample_rate).bit_length()
    frequencies, coarse = np.fft.rfftfreq(size, 1 / sample_rate), np.linspace(0, sample_rate / 2, 1025)
    gains = jax.jit(jax.vmap(lambda key: random_spectrum(key, coarse)))(jax.random.split(jax.random.key(seed), count))
    spectra = np.fft.rfft(np.random.default_rng([seed, 12]).standard_normal((count, size), np.float32))
    shaped = (
        s * np.sqrt(np.interp(frequencies, coarse, gain)) for s, gain in zip(spectra, np.asarray(gains), strict=True)
    )
    return [unit_power(np.fft.irfft(spectrum)).astype(np.float32) for spectrum in shaped]


def taper(hop: int) -> np.ndarray:
    """A window of two hops, whose squares add to 1 where it overlaps."""
    return np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
