"""The noise reduction of ETSI ES 202 050: two stages of Wiener filtering, warped to the mel scale.

The signal is at 8 kHz, on the scale of 16-bit samples, to which the standard's thresholds refer. Each block of 10 ms
gets a filter of its own. The recursions run along the first axis, which is the blocks'.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float

from tfjax.signal.arrays import matmul
from tfjax.signal.fourier import rfft
from tfjax.signal.framing import Lengths, cut_frames, zero_padding

RATE, BLOCK, FRAME, N_FFT, BINS = 8000, 80, 200, 256, 65
TAPS, MEL_BANDS = 17, 25
LEAST = float(np.exp(-10))
LEAST_SNR = 10 ** (-22 / 20)
HANGOVER = 15

Signal = Float[Array, "clips samples"]
Spectra = Float[Array, "blocks clips bins"]


def reduce_noise(signal: Signal, lengths: Lengths) -> Signal:
    """Both stages, and then a notch at 0 Hz. The signal must be a whole number of blocks."""
    power = block_spectra(signal)
    gains, speech = _wiener_gains(power, _noise_in_pauses(jnp.sqrt(_smoothed(power)), _voice_activity(signal)))
    signal = zero_padding(_filtered(signal, gains), lengths)

    power = block_spectra(signal)
    noise = _tracked_noise(_smoothed(power))
    depth = _second_stage_depth(speech.sum(-1), noise.sum(-1))[..., None]
    signal = _filtered(signal, 1 - depth + depth * _wiener_gains(power, noise)[0])
    return zero_padding(_without_offset(signal), lengths)


def block_spectra(signal: Signal, lead: int = 20) -> Spectra:
    """The power of 25 ms that start `lead` samples before each block, with each two bins averaged."""
    frames = cut_frames(jnp.pad(signal, [(0, 0), (lead, 0)]), FRAME, BLOCK, signal.shape[1] // BLOCK)
    power = frame_power(frames, 0.5).swapaxes(0, 1)
    return jnp.concatenate([(power[..., :-1:2] + power[..., 1::2]) / 2, power[..., -1:]], axis=-1)


def frame_power(frames: Float[Array, "*batch samples"], pedestal: float) -> Float[Array, "*batch bins"]:
    """The power spectrum under a Hann window, for a `pedestal` of 0.5, or a Hamming window, for 0.54."""
    spectra = rfft(frames * _raised_cosine(FRAME, pedestal).astype(frames.dtype), N_FFT)
    return spectra.real**2 + spectra.imag**2


def mel_bins(count: int, fmin: float, top_bin: int) -> np.ndarray:
    """The nearest bins to `count` frequencies that are equally spaced in mels, from `fmin` to 4 kHz."""
    return np.round((np.geomspace(700 + fmin, 700 + RATE / 2, count) - 700) / (RATE / 2) * top_bin)


def mel_triangles(count: int, fmin: float) -> np.ndarray:
    """`(bins, count)` windows that overlap by half, and sum to 1."""
    return np.stack([np.interp(np.arange(BINS), mel_bins(count, fmin, BINS - 1), row) for row in np.eye(count)], 1)


def recur(step: Any, start: Any, *tracks: Array) -> Any:
    """`lax.scan`'s outputs for `step(state, number, *values)`, where the blocks are numbered from 1."""
    numbers = jnp.arange(1, len(tracks[0]) + 1, dtype=tracks[0].dtype)
    return lax.scan(lambda state, values: step(state, *values), start, (numbers, *tracks))[1]


def with_hangover(loud: Bool[Array, "blocks clips"]) -> Bool[Array, "blocks clips"]:
    """A run of five loud blocks or more is held for 15 quiet ones."""

    def step(state: tuple[Array, Array], loud: Array) -> tuple[tuple[Array, Array], Array]:
        run, left = state
        left = jnp.where(~loud & (run > 4), HANGOVER, left)
        return (jnp.where(loud, run + 1, 0), jnp.where(loud, left, jnp.maximum(left - 1, 0))), loud | (left > 0)

    return lax.scan(step, (jnp.zeros_like(loud[0], int),) * 2, loud)[1]


def _voice_activity(signal: Signal) -> Bool[Array, "blocks clips"]:
    """Whether a block's energy stands above a slow mean. A level is in sixteenths of a doubling."""
    levels = 0.5 + 16 * jnp.log2(1 + (signal.reshape(len(signal), -1, BLOCK) ** 2).sum(-1).T / 64)

    def step(mean: Array, number: Array, level: Array) -> tuple[Array, Array]:
        rate = jnp.where(number < 10, 1 / number, jnp.where(level < mean, 0.03, 0.01))
        mean = jnp.where((number < 10) | (level - mean < 20), jnp.maximum(mean + rate * (level - mean), 80), mean)
        return mean, (number > 4) & (level - mean > 15)

    return with_hangover(recur(step, jnp.zeros_like(levels[0]), levels))


def _noise_in_pauses(magnitudes: Spectra, active: Bool[Array, "blocks clips"]) -> Spectra:
    def step(noise: Array, number: Array, magnitude: Array, active: Array) -> tuple[Array, Array]:
        noise = jnp.maximum(
            noise + jnp.where(active[:, None], 0, (magnitude - noise) / jnp.minimum(number, 100)), LEAST
        )
        return noise, noise

    return recur(step, jnp.full_like(magnitudes[0], LEAST), magnitudes, active)


def _tracked_noise(powers: Spectra) -> Spectra:
    """The second stage needs no pauses: its estimate falls quickly, and rises slowly. It gives magnitudes."""

    def step(noise: Array, number: Array, power: Array) -> tuple[Array, Array]:
        factor = 0.9 + 0.1 * power / (power + noise) * (1 + 1 / (1 + 0.1 * power / noise))
        noise = jnp.maximum(jnp.where(number <= 10, noise + (power - noise) / number, noise * factor), LEAST**2)
        return noise, jnp.sqrt(noise)

    return recur(step, jnp.full_like(powers[0], LEAST**2), powers)


def _wiener_gains(powers: Spectra, noises: Spectra) -> tuple[Spectra, Spectra]:
    """The gains from a decision-directed SNR that is refined once, and the magnitudes that they leave."""

    def step(speech: Array, _: Array, magnitude: Array, smooth: Array, noise: Array) -> tuple[Array, Any]:
        snr = (0.98 * speech + 0.02 * jnp.maximum(smooth - noise, 0)) / noise
        snr = jnp.maximum(snr / (1 + snr) * smooth / noise, LEAST_SNR)
        gain = snr / (1 + snr)
        return gain * magnitude, (gain, gain * magnitude)

    return recur(step, jnp.zeros_like(powers[0]), jnp.sqrt(powers), jnp.sqrt(_smoothed(powers)), noises)


def _second_stage_depth(speech: Float[Array, "blocks clips"], noise: Array) -> Float[Array, "blocks clips"]:
    """Gain factorisation: the second filter acts by 80% on noise alone, and by 10% on a sound.

    The first stage runs two blocks ahead, so the three blocks that it has last seen start at this one.
    """
    ahead = jnp.pad(speech, [(0, 2), (0, 0)])
    decibels = sum(20 / 3 * jnp.log10(jnp.maximum(ahead[k : k + len(speech)] / noise, 1e-30)) for k in range(3))

    def step(state: tuple[Array, Array], number: Array, snr: Array, newest: Array) -> tuple[Any, Array]:
        low, depth = state
        rate = jnp.where(number < 10, 1 / number, jnp.where(snr < low, 0.05, 0.01) * (snr - low < 10))
        low += rate * (snr - low)
        depth = jnp.clip(depth + (newest > 100) * jnp.where(snr < low + 3.5, 0.15, -0.3), 0.1, 0.8)
        return (low, depth), depth

    start = jnp.zeros_like(noise[0]), jnp.full_like(noise[0], 0.8)
    return recur(step, start, jnp.maximum(decibels, -100 / 3), ahead[2:])


def _filtered(signal: Signal, gains: Spectra) -> Signal:
    """Averages the gains into mel bands, and convolves each block with their windowed inverse cosine transform."""
    triangles = mel_triangles(MEL_BANDS, 0)
    triangles /= triangles.sum(0)
    centres = np.r_[0, (np.arange(BINS) @ triangles)[1:-1], BINS - 1] / (2 * BINS - 2)
    widths = np.convolve(np.diff(centres), [1, 1])
    cosines = widths[:, None] * np.cos(2 * np.pi * np.outer(centres, np.arange(TAPS) - TAPS // 2))
    taps = matmul(gains.swapaxes(0, 1), (triangles @ cosines * _raised_cosine(TAPS, 0.5)).astype(gains.dtype))
    blocks = cut_frames(jnp.pad(signal, [(0, 0), (TAPS // 2, 0)]), BLOCK + TAPS - 1, BLOCK, len(gains))
    return jnp.reshape(sum(taps[..., k, None] * blocks[..., k : k + BLOCK] for k in range(TAPS)), signal.shape)


def _without_offset(signal: Signal) -> Signal:
    """`y[n] = x[n] - x[n - 1] + (1 - 1 / 1024) y[n - 1]`, a block at a time."""
    decay = ((1 - 1 / 1024) ** np.arange(BLOCK + 1)).astype(signal.dtype)
    response = np.triu(decay[np.abs(np.arange(BLOCK) - np.arange(BLOCK)[:, None])])
    blocks = matmul(jnp.diff(signal, prepend=0).reshape(len(signal), -1, BLOCK), response)
    ends = blocks[..., -1].T
    carried = recur(lambda last, _, end: (end + decay[-1] * last, last), jnp.zeros_like(ends[0]), ends)
    return (blocks + carried.T[..., None] * decay[1:]).reshape(signal.shape)


def _smoothed(powers: Spectra) -> Spectra:
    return (powers + jnp.pad(powers[:-1], [(1, 0), (0, 0), (0, 0)])) / 2


def _raised_cosine(size: int, pedestal: float) -> np.ndarray:
    return pedestal - (1 - pedestal) * np.cos(2 * np.pi * (np.arange(size) + 0.5) / size)
