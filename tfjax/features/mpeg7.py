"""The low-level audio descriptors of MPEG-7 (ISO/IEC 15938-4) that have a value in each frame."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

from tfjax.errors import InputError
from tfjax.signal.arrays import SAMPLE_RATE, divide, matmul, root
from tfjax.signal.calling import array_function
from tfjax.signal.fourier import irfft, rfft
from tfjax.signal.framing import Audio, Lengths, cut_frames
from tfjax.signal.peaks import first_peak, first_true
from tfjax.signal.tiling import Kernel, run_kernel

HOP_SECONDS, LONGEST_PERIOD = 0.01, 0.04
LOW_EDGE, FLATNESS_EDGE, HIGH_EDGE = 62.5, 250.0, 16_000.0
LEAST_POWER = 1e-20


@array_function
def mpeg7_descriptors(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = SAMPLE_RATE
) -> Float[Array, "*batch frames descriptors"]:
    """MPEG-7's low-level descriptors of 30 ms, every 10 ms. At 16 kHz there are 57, in this order.

    | columns | descriptor |
    | --- | --- |
    | 0, 1 | the waveform's minimum and maximum, in the middle 10 ms |
    | 2, 3 | the spectrum's centroid, in octaves from 1 kHz, and its spread, in octaves |
    | 4, 5 | the harmonic ratio, and the upper limit of harmonicity, in octaves from 1 kHz |
    | 6 | the fundamental frequency, in Hz |
    | 7 | the power, in the middle 10 ms |
    | 8 to 36 | the spectrum's envelope: the power below 62.5 Hz, and in each quarter of an octave above |
    | 37 to 56 | the spectrum's flatness, in each quarter of an octave above 250 Hz |

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz. The bands end at Nyquist, or at 16 kHz.

    >>> mpeg7_descriptors(np.zeros(1600)).shape
    (11, 57)
    """
    if not 1000 <= sample_rate < np.inf:
        raise InputError(f"sample_rate={sample_rate!r} must be at least 1000")
    hop, lags = round(HOP_SECONDS * sample_rate), round(LONGEST_PERIOD * sample_rate)
    size = 3 * hop
    n_fft = 1 << (size - 1).bit_length()
    hertz = np.fft.rfftfreq(n_fft, 1 / sample_rate)
    octaves = np.log2(np.where(hertz < LOW_EDGE, LOW_EDGE / 2, hertz) / 1000).astype(audio.dtype)

    def describe(tile: Array, count: int) -> Array:
        history = cut_frames(tile, lags + size, hop, count)
        frames, middle = history[..., lags:], history[..., lags + hop : lags + 2 * hop]
        power = _power(frames, n_fft)
        shares = divide(power, power.sum(-1, keepdims=True))
        centroid = (shares * octaves).sum(-1)
        spread = root((shares * (octaves - centroid[..., None]) ** 2).sum(-1))
        ratio, period, residual = _periodicity(history, size)
        limit = jnp.asarray(octaves)[_harmonic_limit(power, _power(residual, n_fft))]
        values = [middle.min(-1), middle.max(-1), centroid, spread, ratio, limit, sample_rate / period]
        envelope = matmul(power, _envelope_bands(hertz).astype(power.dtype))
        return jnp.concatenate([jnp.stack([*values, (middle**2).mean(-1)], -1), envelope, _flatness(power, hertz)], -1)

    return run_kernel(Kernel(describe, hop, lags + size // 2, size - size // 2, width=64 * n_fft), audio, lengths)


def power_columns(sample_rate: float) -> slice:
    """The descriptors that are powers."""
    return slice(7, 8 + len(_edges(LOW_EDGE, sample_rate / 2)))


def _power(frames: Array, n_fft: int) -> Array:
    """The spectrum under a Hamming window, scaled so that it sums to the mean square."""
    window = np.hamming(frames.shape[-1])
    spectra = rfft(frames * window.astype(frames.dtype), n_fft)
    sides = np.r_[1, np.full(n_fft // 2 - 1, 2), 1]
    return (spectra.real**2 + spectra.imag**2) * (sides / (n_fft * (window**2).sum())).astype(frames.dtype)


def _edges(lowest: float, nyquist: float) -> np.ndarray:
    return lowest * 2 ** (np.arange(int(4 * np.log2(min(nyquist, HIGH_EDGE) / lowest)) + 1) / 4)


def _envelope_bands(hertz: np.ndarray) -> np.ndarray:
    """`(bins, bands)`. A bin on an edge is shared, and the last band takes all that is left, so no power is lost."""
    edges = np.r_[-np.inf, _edges(LOW_EDGE, hertz[-1])[:-1], np.inf]
    return np.diff(np.clip((edges - hertz[:, None]) / hertz[1] + 0.5, 0, 1), axis=1)


def _flatness(power: Array, hertz: np.ndarray) -> Array:
    """The geometric over the arithmetic mean, in bands that are widened by 5% each way.

    From 1 kHz the bins are first averaged in twos, from 2 kHz in fours, and so on.
    """
    edges, groups, bands = _edges(FLATNESS_EDGE, hertz[-1]), [], []
    for band, (low, high) in enumerate(zip(0.95 * edges[:-1], 1.05 * edges[1:], strict=True)):
        first, last = round(low / hertz[1]), min(round(high / hertz[1]), len(hertz) - 1)
        size = 2 ** max(band // 4 - 1, 0)
        for start in range(first, last + 1 - (size - 1) // 2, size):  # A last group needs half of its bins.
            members = (np.arange(len(hertz)) - start) // size == 0
            groups.append(members / members.sum())
            bands.append(band)
    means = np.eye(len(edges) - 1, dtype=power.dtype)[bands] / np.bincount(bands).astype(power.dtype)
    grouped = matmul(power, np.array(groups, power.dtype).T) + LEAST_POWER
    return jnp.exp(matmul(jnp.log(grouped), means)) / matmul(grouped, means)


def _periodicity(history: Array, size: int) -> tuple[Array, Array, Array]:
    """How well the last `size` samples correlate with earlier ones, their period, and what a comb filter leaves.

    Lags count from where the correlation first turns negative. The period is the first peak within 10% of the best.
    """
    lags, frames = history.shape[-1] - size, history[..., -size:]
    n_fft = -(-history.shape[-1] // 128) * 128
    products = irfft(rfft(history, n_fft) * rfft(frames, n_fft).conj(), n_fft)[..., lags::-1]
    running = jnp.cumsum(jnp.flip(history, -1) ** 2, axis=-1)
    energies = running[..., size - 1 :] - jnp.pad(running[..., :lags], [(0, 0), (0, 0), (1, 0)])
    energies = jnp.maximum(energies, 1e-5 * running[..., -1:])  # Below this, the sums are rounding errors.
    correlation = divide(products, root(energies[..., :1]) * root(energies))
    counted = np.arange(lags + 1) > first_true(correlation < 0)[..., None]
    correlation = jnp.where(counted, jnp.clip(correlation, 0, 1), 0)
    falling = jnp.diff(correlation, append=0) <= 0
    period = jnp.maximum(first_peak(jnp.where(falling, correlation, 0), 0.9), 2)
    best = first_peak(correlation, 1 - 1e-4)
    earlier = jax.vmap(jax.vmap(lambda row, start: lax.dynamic_slice_in_dim(row, start, size)))(history, lags - best)
    ratio = correlation.max(-1)
    gain = jnp.take_along_axis(divide(products, energies), best[..., None], -1) * (ratio[..., None] > 0)
    return ratio, jnp.where(ratio > 0, period, lags).astype(history.dtype), frames - gain * earlier


def _harmonic_limit(power: Array, residual: Array) -> Array:
    """The highest bin from which upwards the comb filter removes over half of the power."""
    excess = jnp.cumsum(jnp.flip(residual - power / 2, -1), axis=-1)
    return power.shape[-1] - 1 - first_true(excess < 0)
