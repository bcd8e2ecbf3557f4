"""The cochleogram in decibels."""

import numpy as np
import pytest

import tfjax
from tests.helpers import noise
from tests.reference import transforms as twins


def hard_signals(rate, hop, window_length):
    """Sounds that leave most bands with nothing but a skirt, and frames with nothing but a start or a tail."""
    t = np.arange(rate // 5) / rate
    frame_end = 8 * hop + window_length - window_length // 2
    return np.float32(
        [
            *(np.sin(2 * np.pi * hertz * t) for hertz in (30, 1000, 0.49 * rate)),
            np.sin(2 * np.pi * 700 * t) * (abs(t - 0.07) < 0.04),
            np.sin(2 * np.pi * 60 * t) * np.sin(np.pi * t / t[-1]) ** 2,
            np.sin(np.pi * rate / 2 / t[-1] * t**2),
            np.sin(40 * np.pi * np.expm1(28 * t) / 28),
            *(np.arange(len(t)) == frame_end - early for early in (2, 9)),
            np.cumsum(noise(len(t))),
        ]
    )


def worst_error_db(image, expected):
    """Over the bands within 60 dB of their frame's peak. Frames 120 dB below the loudest are the twin's rounding."""
    peaks = expected.max(axis=1, keepdims=True)
    counted = (expected > 1e-6 * peaks) & (peaks > 1e-12 * peaks.max())
    return np.abs(10 * np.log10(np.asarray(image)[counted] / expected[counted])).max()


@pytest.mark.parametrize(("rate", "hop", "window_length"), [(16000, 80, 400), (44100, 220, 1102)])
def test_it_is_within_a_decibel_down_to_60_below_each_frames_peak(rate, hop, window_length):
    signals, options = (
        hard_signals(rate, hop, window_length),
        dict(sample_rate=rate, hop=hop, window_length=window_length),
    )
    images = tfjax.cochleogram(signals, **options)
    errors = [worst_error_db(image, twins.cochleogram(x, **options)) for x, image in zip(signals, images, strict=True)]
    assert max(errors) < 1, errors
