"""The bank of spectro-temporal Gabor filters of Schädler, Meyer and Kollmeier (2012)."""

import functools

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from tfjax.signal.arrays import matmul
from tfjax.signal.calling import array_function
from tfjax.signal.context import filter_frames
from tfjax.signal.framing import Image, Lengths, zero_padded_frames

HALF_WAVES = 3.5  # Under a filter's envelope, along each axis.
LONGEST = 40  # In frames.
TEMPORAL_SPACING, SPECTRAL_SPACING = 0.2, 0.3
TIMES = np.arange(1 - LONGEST // 2, LONGEST // 2)


@array_function
def gabor_features(image: Image, *, lengths: Lengths = None) -> Float[Array, "*batch frames features"]:
    """The responses of a log-mel spectrogram to Schädler's bank of 2-D Gabor filters: 311 for 23 bands.

    At 100 frames a second, the filters are tuned to 0, 6.2, 9.9, 15.7 and 25 Hz. For each of these in turn come the
    spectral modulations, from -0.25 to 0.25 cycles a band, each read at bands a quarter of its width apart. Only the
    first feature responds to a constant. A clip's first and last frames repeat outwards.

    Args:
        image: `(..., frames, bins)`, in logarithms.
        lengths: Each clip's frames, where the batch is padded.

    >>> gabor_features(np.zeros((100, 23))).shape
    (100, 311)
    """
    temporal, spectral = _design(image.shape[-1])
    parts = jnp.split(filter_frames(image, lengths, np.concatenate(temporal)), len(temporal), axis=-1)
    responses = [
        matmul(part.reshape(*image.shape[:-1], len(weights)), weights.astype(image.dtype))
        for part, weights in zip(parts, spectral, strict=True)
    ]
    return zero_padded_frames(jnp.concatenate(responses, axis=-1), lengths)


@functools.cache
def _design(bands: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each temporal modulation, `(3, frames)` filters along time and `(bands * 3, features)` weights on them.

    A filter is a cosine wave under an envelope, less as much of the envelope as leaves it a sum of zero over the
    bands that exist. So it is a sum of three outer products.
    """
    temporal, spectral = [], []
    ripples = _modulations(3 * bands, SPECTRAL_SPACING)
    for rate in _modulations(LONGEST, TEMPORAL_SPACING):
        in_time = _waves(rate, TIMES, LONGEST)
        columns = []
        for ripple in [*(-ripples[:0:-1] if rate else []), *ripples]:
            extent = np.count_nonzero(_waves(ripple, np.arange(-2 * bands, 2 * bands), 3 * bands)[2])
            stride = max(int(extent) // 4, 1)
            for centre in range(bands // 2 % stride, bands, stride):
                cosine, sine, envelope = _waves(ripple, np.arange(bands) - centre, 3 * bands)
                mean = cosine.sum() * in_time[0].sum() / (envelope.sum() * in_time[2].sum()) if rate or ripple else 0
                column = np.stack([cosine, -sine, -mean * envelope], axis=1)
                columns.append(column.ravel() / (envelope.sum() * in_time[2].sum()))
        temporal.append(in_time)
        spectral.append(np.stack(columns, axis=1))
    return temporal, spectral


def _modulations(widest: int, spacing: float) -> np.ndarray:
    """Radians a step: 0, and then a geometric series up to π/2, of those whose filters are not too wide."""
    overlap = 4 * spacing / HALF_WAVES
    series = np.pi / 2 * ((1 - overlap) / (1 + overlap)) ** np.arange(32)
    return np.r_[0, series[series > np.pi * HALF_WAVES / widest][::-1]]


def _waves(modulation: float, offsets: np.ndarray, widest: int) -> np.ndarray:
    """The cosine and the sine under their Hann envelope, and that envelope."""
    width = np.pi * HALF_WAVES / abs(modulation) if modulation else widest
    envelope = np.where(np.abs(offsets) < width / 2, np.cos(np.pi * offsets / width) ** 2, 0)
    return envelope * np.stack([np.cos(modulation * offsets), np.sin(modulation * offsets), np.ones(len(offsets))])
