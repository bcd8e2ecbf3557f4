"""Making a clip ready for a classifier."""

from typing import Any

import numpy as np
import soxr

from tfjax.audio.limits import MAX_CLIP_SECONDS, require_duration, require_format
from tfjax.audio.samples import mix_down
from tfjax.errors import InputError


def prepare_clip(audio: Any, sample_rate: float, target: float, max_seconds: float = MAX_CLIP_SECONDS) -> np.ndarray:
    """What a classifier hears: mono, at its rate, with no digital silence at the ends and no constant offset.

    >>> prepare_clip([0.0, 0.0, 1.5, 0.5, 0.0, 0.0], 16000, 16000).tolist()
    [0.5, -0.5]
    """
    require_format(sample_rate)
    samples = mix_down(audio)
    if len(samples) == 0:
        raise InputError("audio holds no samples")
    require_duration(len(samples) / sample_rate, max_seconds)
    samples = samples[_constant_run(samples) : len(samples) - _constant_run(samples[::-1])]
    if len(samples):
        samples = soxr.resample(samples - np.float32(samples.mean(dtype=np.float64)), sample_rate, target)
    return samples if len(samples) else np.zeros(1, np.float32)


def _constant_run(samples: np.ndarray) -> int:
    """How many equal samples the signal starts with. One alone is no run."""
    run = int(np.argmax(samples != samples[0])) or len(samples)
    return run if run > 1 else 0
