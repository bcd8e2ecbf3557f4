"""The robust recipe's front end: band powers at two resolutions, and a network's view of them."""

import dataclasses

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tfjax.errors import require_count
from tfjax.features.images import Feature, require_features
from tfjax.signal.arrays import SAMPLE_RATE, divide, matmul
from tfjax.signal.framing import Audio, Image, Lengths
from tfjax.signal.tiling import Kernel, run_kernel

# Above this share of Nyquist, a recording shows its anti-aliasing filter and synthetic noise does not. A network
# that saw those bins would learn to take the filter for an event.
TOP_OF_BAND = 0.935
TICKS, TICK_BANDS = 8, 8  # For each frame.
FLOOR_FRAMES = 8
LEAST_POWER = 3e-4  # Relative to the window's mean.


@dataclasses.dataclass(frozen=True)
class BandPowers:
    """Each feature as a power, at one hop and pooled to the same bins, side by side along the last axis.

    The last columns are the frame's ticks: a few broad bands every millisecond. They tell clicks apart, which a
    window of 32 ms blurs into one shape.
    """

    features: tuple[str, ...] = ("sif",)
    sample_rate: int = SAMPLE_RATE
    bins: int = 128
    hop_seconds: float = 0.008
    window_seconds: float = 0.032

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", tuple(self.features))
        require_features(self.features)
        require_count(sample_rate=self.sample_rate, bins=self.bins)

    @property
    def tick(self) -> int:
        return max(1, round(self.hop_seconds * self.sample_rate / TICKS))

    @property
    def hop(self) -> int:
        return TICKS * self.tick

    def frequencies(self) -> np.ndarray:
        """Each column's centre, in Hz."""
        ticks = np.tile(self._ticks().frequencies(), TICKS)
        return np.concatenate([*(feature.frequencies() for feature in self._images()), ticks])

    def kernels(self) -> list[Kernel]:
        """The transforms whose frames, side by side, are the band powers."""
        return [*(feature.kernel() for feature in self._images()), self._ticks().kernel().grouped(TICKS)]

    def _images(self) -> list[Feature]:
        options = (self.sample_rate, self.bins, self.hop / self.sample_rate, self.window_seconds)
        return [Feature(name, *options, power=True) for name in self.features]

    def _ticks(self) -> Feature:
        hop, window = self.tick / self.sample_rate, 2 * max(self.tick, TICK_BANDS) / self.sample_rate
        return Feature("sif", self.sample_rate, TICK_BANDS, hop, window, power=True)


def band_powers(front_end: BandPowers, audio: Audio, lengths: Lengths) -> Image:
    return jnp.concatenate([run_kernel(kernel, audio, lengths) for kernel in front_end.kernels()], axis=-1)


def network_input(
    powers: Float[Array, "batch frames columns"], mask: Bool[Array, "batch frames"], front_end: BandPowers
) -> Float[Array, "batch frames 2 columns"]:
    """The logarithm of the powers, and of their excess over each band's floor. The gain does not matter.

    The floor is the harmonic mean of short averages. Like a low quantile it ignores a passing event, and it
    needs no sort.
    """
    batch, frames, columns = powers.shape
    transform = np.minimum(np.arange(columns) // front_end.bins, len(front_end.features))
    alike = (transform == transform[:, None]) / np.bincount(transform)[transform]  # Averages within a transform.
    powers *= front_end.frequencies() < TOP_OF_BAND * front_end.sample_rate / 2
    inside = mask[..., None].astype(powers.dtype)
    sums = (powers * inside).reshape(batch, -1, FLOOR_FRAMES, columns).sum(2)
    counts = inside.reshape(batch, -1, FLOOR_FRAMES, 1).sum(2)
    total = counts.sum(1, keepdims=True)
    scale = divide(total, matmul(sums.sum(1, keepdims=True), alike.astype(powers.dtype)))
    floor = divide(total, (counts / (divide(sums, counts) * scale + LEAST_POWER)).sum(1, keepdims=True))
    level = jnp.log(powers * scale + LEAST_POWER) / 4 + 0.5
    excess = jnp.log(1 + 2 * jnp.maximum(powers * scale - 1.5 * floor, 0))
    assert frames % FLOOR_FRAMES == 0
    return jnp.concatenate([level * inside, excess * inside], axis=-1).reshape(batch, frames, 2, columns)
