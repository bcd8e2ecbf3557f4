"""The intervals that figures show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Interval(NamedTuple):
    """A percentage, and its bounds."""

    mean: float
    low: float
    high: float


def over_seeds(percentages: Sequence[float]) -> Interval:
    """The mean, with its 95% Student interval, cut to 0 and 100. A single seed has no width."""
    count, mean = len(percentages), float(np.mean(percentages))
    reach = float(stdtrit(count - 1, 0.975) * np.std(percentages, ddof=1) / np.sqrt(count)) if count > 1 else 0
    return Interval(mean, max(mean - reach, 0), min(mean + reach, 100))


def whiskers(points: Sequence[Interval]) -> np.ndarray:
    """The lengths below and above each mean, as `errorbar` takes them."""
    mean, low, high = np.transpose(points)
    return np.maximum([mean - low, high - mean], 0)
