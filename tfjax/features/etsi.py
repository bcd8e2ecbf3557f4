"""The advanced front end of ETSI ES 202 050, with its extension to 16 kHz."""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from tfjax.errors import require_choice
from tfjax.signal import wiener
from tfjax.signal.arrays import SAMPLE_RATE, matmul
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Lengths, cut_frames, frame_count, zero_padded_frames, zero_padding
from tfjax.signal.teager import weight_by_teager_energy
from tfjax.signal.wiener import BLOCK, FRAME, Signal, Spectra, recur

RATES = (8000, 16000)
FULL_SCALE, PRE_EMPHASIS = 32768, 0.9
BANDS, FMIN, COEFFICIENTS = 23, 64.0, 13
SPLIT_TAPS = 119


@array_function
def etsi_afe(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = SAMPLE_RATE
) -> Float[Array, "*batch frames 14"]:
    """The cepstra c0 to c12 and the log energy of ETSI ES 202 050's advanced front end, every 10 ms.

    The band below 4 kHz goes through two Wiener filters and is weighted by its Teager energy. It gives 23 mel bands,
    and at 16 kHz the upper band gives three more. Blind equalisation follows. The noise is learnt from the start of
    the clip, and some thresholds are absolute, so the gain matters.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate: 8000 or 16000 Hz.

    >>> etsi_afe(np.zeros(8000), sample_rate=8000).shape
    (101, 14)
    """
    require_choice("sample_rate", sample_rate, RATES)
    *batch, samples = audio.shape
    step = round(sample_rate / wiener.RATE)
    count = frame_count(samples, step * BLOCK)
    ends = (jnp.full(batch, samples) if lengths is None else lengths).reshape(-1)
    signal = FULL_SCALE * zero_padding(audio.reshape(math.prod(batch), samples), ends)
    signal = jnp.pad(signal, [(0, 0), (0, (count + 2) * step * BLOCK - samples)])  # The filters look ahead.
    kept = -(-ends // step)
    low, *high = (zero_padding(band, kept) for band in (_split(signal) if step > 1 else [signal]))

    denoised = jnp.pad(wiener.reduce_noise(low, kept), [(0, 0), (FRAME // 2 + 1, 0)])
    frames = cut_frames(denoised, FRAME + 1, BLOCK, count + 2).swapaxes(0, 1)
    weighted = weight_by_teager_energy(frames[..., 1:])
    earlier = jnp.concatenate([frames[..., :1], weighted[..., :-1]], axis=-1)
    power = wiener.frame_power(weighted - PRE_EMPHASIS * earlier, 0.54)
    bands, energy = _log(matmul(power, _mel_filters().astype(power.dtype))), (weighted**2).sum(-1)
    if high:
        bands = _joined(bands, _upper_bands(low, high[0], power))
        energy += jnp.exp(bands[..., BANDS:]).sum(-1) / (1 + PRE_EMPHASIS)

    log_energy = jnp.log(jnp.maximum(energy, np.exp(-50)))
    cepstra = _equalised(matmul(bands, _cosines(bands.shape[-1]).astype(bands.dtype)), log_energy)
    features = jnp.concatenate([cepstra, log_energy[..., None]], axis=-1)[:count].swapaxes(0, 1)
    return zero_padded_frames(features, frame_count(ends, step * BLOCK)).reshape(*batch, count, COEFFICIENTS + 1)


def _split(signal: Signal) -> list[Array]:
    """The bands below and above 4 kHz, each at 8 kHz. The upper one is turned over, so that it rises from 0 Hz."""
    time = np.arange(SPLIT_TAPS) - SPLIT_TAPS // 2
    lowpass = np.sinc(time / 2) / 2 * np.kaiser(SPLIT_TAPS, 8)
    size = 2 * BLOCK + SPLIT_TAPS - 2
    low = np.stack([np.pad(lowpass, (2 * k, size - SPLIT_TAPS - 2 * k)) for k in range(BLOCK)], axis=1)
    high = low * (-1) ** (np.arange(size)[:, None] - SPLIT_TAPS // 2 + np.arange(BLOCK) + 2 * BLOCK)
    blocks = cut_frames(jnp.pad(signal, [(0, 0), (SPLIT_TAPS // 2, 0)]), size, 2 * BLOCK, signal.shape[1] // BLOCK // 2)
    return [matmul(blocks, taps.astype(signal.dtype)).reshape(len(signal), -1) for taps in (low, high)]


def _upper_bands(low: Signal, high: Signal, denoised: Spectra) -> Float[Array, "blocks clips 3"]:
    """Three log energies above 4 kHz, from two estimates.

    One gives them the gain that the Wiener filters gave to 2 to 4 kHz. The other is spectral subtraction.
    """
    triangles = wiener.mel_triangles(5, 80.0)[:, 1:-1].astype(high.dtype)
    noisy = matmul(wiener.block_spectra(high, FRAME // 2), triangles)
    before = wiener.block_spectra(low, FRAME // 2)
    gain = sum(
        weight * (_log(denoised[..., after].sum(-1) / 2) - _log(before[..., bins].sum(-1)))
        for weight, bins, after in [
            (0.1, slice(33, 39), slice(66, 77)),
            (0.2, slice(39, 49), slice(78, 97)),
            (0.7, slice(49, 65), slice(98, 129)),
        ]
    )
    coded = _log(noisy) + jnp.expand_dims(gain, -1) + np.log(1 + PRE_EMPHASIS)
    subtracted = jnp.maximum(noisy - 1.5 * _upper_noise(noisy), 0.1 * noisy)
    return 0.7 * coded + 0.3 * _log((1 + PRE_EMPHASIS) * subtracted)


def _upper_noise(bands: Spectra) -> Spectra:
    """The upper bands' mean in the pauses, which they find for themselves."""

    def listen(mean: Array, number: Array, level: Array) -> tuple[Array, Array]:
        rate = jnp.where(number < 10, 1 / number, jnp.where(level < mean, 0.02, 0.005) * (level - mean < 1.2))
        mean += rate * (level - mean)
        return mean, level - mean > 2.2

    def learn(noise: Array, number: Array, energy: Array, active: Array) -> tuple[Array, Array]:
        rate = jnp.where((number < 10) | (energy < noise), 1 / jnp.minimum(number, 100), 0.005)
        noise = jnp.where(active[:, None], noise, jnp.maximum(noise + rate * (energy - noise), wiener.LEAST))
        return noise, noise

    levels = jnp.log(jnp.maximum(bands.sum(-1), 1e-3))
    active = wiener.with_hangover(recur(listen, jnp.zeros_like(levels[0]), levels))
    return recur(learn, jnp.zeros_like(bands[0]), bands, active)


def _joined(lower: Spectra, upper: Float[Array, "blocks clips 3"]) -> Float[Array, "blocks clips bands"]:
    """Side by side, with the step between them smoothed."""
    step = 0.2 * (upper[..., 0] - lower[..., -1])
    return jnp.concatenate([lower.at[..., -1].add(step), upper.at[..., 0].add(-step)], axis=-1)


def _equalised(cepstra: Spectra, log_energy: Float[Array, "blocks clips"]) -> Spectra:
    """Blind equalisation: a bias that slowly moves the mean of c1 to c12 to the cepstrum of a flat spectrum."""
    flat = (np.log(_mel_filters().sum(0)) @ _cosines(BANDS)).astype(cepstra.dtype)
    rates = 9 / 1024 * jnp.clip(log_energy - 211 / 64, 0, 1)[..., None] * (np.arange(COEFFICIENTS) > 0)

    def step(bias: Array, _: Array, cepstrum: Array, rate: Array) -> tuple[Array, Array]:
        return bias + rate * (cepstrum - bias - flat), cepstrum - bias

    return recur(step, jnp.zeros_like(cepstra[0]), cepstra, rates)


def _mel_filters() -> np.ndarray:
    """`(bins, 23)` triangles. Each reaches zero one bin beyond its neighbours' centres."""
    centres, bins = wiener.mel_bins(BANDS + 2, FMIN, wiener.N_FFT // 2), np.arange(wiener.N_FFT // 2 + 1)
    return np.stack([np.interp(bins, centres[k : k + 3] + np.arange(-1, 2), [0, 1, 0]) for k in range(BANDS)], 1)


def _cosines(bands: int) -> np.ndarray:
    return np.cos(np.pi * np.outer(np.arange(bands) + 0.5, np.arange(COEFFICIENTS)) / bands)


def _log(energy: Array) -> Array:
    return jnp.log(jnp.maximum(energy, wiener.LEAST))
