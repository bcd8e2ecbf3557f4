"""Mixing channels down, and resampling."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import soxr

from tfjax.audio.limits import MAX_CHANNELS
from tfjax.errors import InputError
from tfjax.signal.arrays import require_floating


def mix_down(samples: Any) -> np.ndarray:
    """Mono float32 from `(samples,)` or `(samples, channels)`."""
    samples = np.asarray(samples)
    require_floating("audio", samples)
    if samples.ndim == 2 and 1 <= samples.shape[1] <= MAX_CHANNELS:
        # Whole columns: NumPy's mean along a short last axis is ten times slower.
        samples = sum(samples.T[1:], samples.T[0]) / samples.shape[1]
    if samples.ndim != 1:
        raise InputError(
            f"audio has shape {samples.shape}; the axis order must be (samples,) or (samples, channels), "
            f"with at most {MAX_CHANNELS} channels"
        )
    if not np.isfinite(samples).all():
        raise InputError("audio holds NaN or infinite samples")
    return samples.astype(np.float32, copy=False)


def resample_blocks(blocks: Iterable[np.ndarray], sample_rate: float, target: float) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(sample_rate, target, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
