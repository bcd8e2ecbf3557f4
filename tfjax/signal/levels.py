"""A sound's power, and setting it. Each function takes a NumPy or a JAX array, and gives the same kind."""

from typing import Any

import numpy as np


def from_decibels(level: Any) -> Any:
    """A ratio of powers.

    >>> round(float(from_decibels(20.0)), 3)
    100.0
    """
    return _namespace(level).exp(level * float(np.log(10) / 10))


def mean_square(audio: Any, lengths: Any = None) -> Any:
    """The power of each clip over its own length."""
    if lengths is None:
        return (audio**2).sum(-1) / max(audio.shape[-1], 1)
    xp = _namespace(audio)
    inside = xp.where(xp.arange(audio.shape[-1]) < lengths[..., None], audio, 0)
    return (inside**2).sum(-1) / xp.maximum(lengths, 1).astype(audio.dtype)


def unit_power(audio: Any, lengths: Any = None) -> Any:
    """Each clip scaled to a mean square of 1. Silence stays silent, with a finite gradient."""
    xp, power = _namespace(audio), mean_square(audio, lengths)
    return audio / xp.sqrt(xp.where(power > 0, power, 1))[..., None]


def noise_amplitude(signal_power: Any, snr_db: Any) -> Any:
    """The gain that puts a noise of unit power `snr_db` below a signal."""
    power = signal_power * from_decibels(-snr_db)
    xp = _namespace(power)
    return xp.sqrt(xp.where(power > 0, power, 1)) * (power > 0)


def _namespace(array: Any) -> Any:
    return array.__array_namespace__() if hasattr(array, "__array_namespace__") else np
