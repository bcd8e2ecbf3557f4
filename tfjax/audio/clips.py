"""Making a clip or a recording ready for a model."""

from typing import Any

import numpy as np
import soxr

from tfjax.audio.limits import MAX_CLIP_SECONDS, require_duration, require_format
from tfjax.audio.samples import mix_down
from tfjax.errors import InputError
from tfjax.signal.trimming import sounding_span


def resample_clip(audio: Any, sample_rate: float, target: float) -> np.ndarray:
    """A clip as mono at a model's rate. The model trims and centres it, unless it had to be resampled."""
    return _mono(audio, sample_rate) if sample_rate == target else prepare_clip(audio, sample_rate, target)


def prepare_clip(audio: Any, sample_rate: float, target: float, max_seconds: float = MAX_CLIP_SECONDS) -> np.ndarray:
    """What a recipe hears: mono, at its rate, with no digital silence at the ends and no constant offset.

    Those go before the resampling, which would ring on them.

    >>> prepare_clip([0.0, 0.0, 1.5, 0.5, 0.0, 0.0], 16000, 16000).tolist()
    [0.5, -0.5]
    """
    samples = _mono(audio, sample_rate, max_seconds)
    start, count = sounding_span(samples)
    sound = samples[start : start + count]
    samples = soxr.resample(sound - np.float32(sound.sum(dtype=np.float64) / max(len(sound), 1)), sample_rate, target)
    return samples if len(samples) else np.zeros(1, np.float32)


def prepare_recording(audio: Any, sample_rate: float, target: float, max_seconds: float) -> np.ndarray:
    """As `prepare_clip`, but its silence stays, so that its events keep their times."""
    samples = _mono(audio, sample_rate, max_seconds)
    return soxr.resample(samples - samples.mean(), sample_rate, target)


def _mono(audio: Any, sample_rate: float, max_seconds: float = MAX_CLIP_SECONDS) -> np.ndarray:
    require_format(sample_rate)
    samples = mix_down(audio)
    if len(samples) == 0:
        raise InputError("audio holds no samples")
    require_duration(len(samples) / sample_rate, max_seconds)
    return samples
