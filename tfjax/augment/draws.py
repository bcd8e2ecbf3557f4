"""Named random draws, and smooth random curves."""

import math

import jax
import numpy as np
from jax import Array

POOL = 1024

Span = tuple[float | Array, float | Array]  # The least and the most that is drawn.


class Draws:
    """Independent random numbers from one key, in the order in which they are asked for.

    They are cut from one vector, since every call of JAX's generator adds a loop to compile and to run. For the same
    reason, a function that takes a key also takes its caller's `Draws`.
    """

    def __init__(self, key: Array) -> None:
        self._key, self._pools, self._used = key, 0, 0
        self._pool: Array | None = None

    @classmethod
    def of(cls, key: "Key") -> "Draws":
        return key if isinstance(key, Draws) else cls(key)

    def uniform(
        self, low: float | Array = 0, high: float | Array = 1, *, shape: tuple[int, ...] = (), skew: float = 1
    ) -> Array:
        """A `skew` above 1 favours the low end."""
        count = math.prod(shape)
        if self._pool is None or self._used + count > len(self._pool):
            key = jax.random.fold_in(self._key, self._pools)
            self._pool = jax.random.uniform(key, (max(count, POOL),), np.float32)
            self._pools, self._used = self._pools + 1, 0
        self._used += count
        return low + (high - low) * self._pool[self._used - count : self._used].reshape(shape) ** skew

    def log_uniform(self, low: float | Array, high: float | Array) -> Array:
        return low * (high / low) ** self.uniform()

    def normal(self, *shape: int) -> Array:
        return 2**0.5 * jax.lax.erf_inv(self.uniform(1e-7 - 1, 1 - 1e-7, shape=shape))

    def chance(self, share: float) -> Array:
        """True in this share of all draws."""
        return self.uniform() < share

    def one_of(self, *shares: float) -> list[Array]:
        """A flag for each share, of which at most one is true."""
        place, ends = self.uniform(), np.cumsum(shares).tolist()
        return [(end - share <= place) & (place < end) for share, end in zip(shares, ends, strict=True)]


Key = Array | Draws


def interpolation(points: np.ndarray, knots: int) -> np.ndarray:
    """The `(knots, points)` matrix that draws straight lines between knots spread evenly over the points' range."""
    position = (points - points.min()) / (np.ptp(points) or 1) * (knots - 1)
    return np.maximum(1 - np.abs(position - np.arange(knots)[:, None]), 0).astype(np.float32)


def smooth_curve(key: Key, points: np.ndarray, knots: int) -> Array:
    """Standard normal values at the knots, and straight lines between them."""
    return Draws.of(key).normal(knots) @ interpolation(points, knots)


def auditory_scale(hertz: np.ndarray) -> np.ndarray:
    """Linear at low frequencies, and logarithmic well above 300 Hz."""
    return np.log(hertz + 300)
