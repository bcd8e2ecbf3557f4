"""The robust recipe's front end: band powers at two resolutions, and a network's view of them."""

import dataclasses
from typing import Annotated

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tfjax.configs import NonNegative, Positive, Range, Seconds, Share
from tfjax.features.images import Feature, FrontEnd
from tfjax.features.transforms import Spectrogram, Transform
from tfjax.signal.arrays import divide, matmul
from tfjax.signal.framing import Audio, Image, Lengths
from tfjax.signal.tiling import Kernel, run_kernel

Few = Annotated[int, Range(1, 64)]


@dataclasses.dataclass(frozen=True)
class BandPowers(FrontEnd):
    """The robust recipe's front end: each feature as a power, at one hop and pooled to the same bins, side by side.

    The last columns hold the frame's sub-frames: a few broad bands every millisecond. They tell clicks apart, which a
    window of 32 ms blurs into one shape.

    Args:
        features: Any of "sif", "cif" and "cqt", or a `Transform`.
        sample_rate: The rate that it runs at, in Hz.
        bins: The bins that each feature is pooled to.
        hop_seconds: The time between frames.
        window_seconds: The length of a frame.
        subframes: The sub-frames in a frame.
        subframe_bands: The bands in a sub-frame.
        subframe_transform: The transform that gives them.
        top_of_band: The share of Nyquist above which bins are hidden. There a recording shows its anti-aliasing filter
            and synthetic noise does not, so a network would learn to take the filter for an event.
        least_power: The floor of the logarithm, relative to a window's mean power.
        level_scale: The network sees the logarithm of a power times this, plus `level_offset`.
        level_offset: See `level_scale`.
        floor_frames: The frames in each of the short averages that estimate a band's noise floor.
        floor_margin: The multiple of the noise floor above which power counts as excess.
        excess_gain: The network also sees `log(1 + excess_gain * excess)`.
    """

    features: tuple[str | Transform, ...] = ("sif",)
    bins: Annotated[int, Range(1, 4096)] = 128
    hop_seconds: Seconds = 0.008
    window_seconds: Seconds = 0.032
    subframes: Few = 8
    subframe_bands: Few = 8
    subframe_transform: Transform = dataclasses.field(default_factory=Spectrogram)
    top_of_band: Share = 0.935
    least_power: Positive = 3e-4
    level_scale: Positive = 0.25
    level_offset: float = 0.5
    floor_frames: Few = 8
    floor_margin: NonNegative = 1.5
    excess_gain: Positive = 2.0

    @property
    def subframe_hop(self) -> int:
        """The samples between sub-frames."""
        return max(1, round(self.hop_seconds * self.sample_rate / self.subframes))

    @property
    def hop(self) -> int:
        """The samples between frames."""
        return self.subframes * self.subframe_hop

    def frequencies(self) -> np.ndarray:
        """Each column's centre, in Hz."""
        subframes = np.tile(self._subframe().frequencies(), self.subframes)
        return np.concatenate([*(feature.frequencies() for feature in self.images), subframes])

    def kernels(self) -> list[Kernel]:
        """The transforms whose frames, side by side, are the band powers."""
        return [*(feature.kernel() for feature in self.images), self._subframe().kernel().grouped(self.subframes)]

    @property
    def images(self) -> tuple[Feature, ...]:
        """The image of each feature."""
        options = (self.sample_rate, self.bins, self.hop / self.sample_rate, self.window_seconds)
        return tuple(Feature(transform, *options, power=True) for transform in self.transforms)

    def _subframe(self) -> Feature:
        seconds = (n / self.sample_rate for n in (self.subframe_hop, 2 * max(self.subframe_hop, self.subframe_bands)))
        return Feature(self.subframe_transform, self.sample_rate, self.subframe_bands, *seconds, power=True)  # type: ignore[misc, arg-type]


def band_powers(front_end: BandPowers, audio: Audio, lengths: Lengths) -> Image:
    return jnp.concatenate([run_kernel(kernel, audio, lengths) for kernel in front_end.kernels()], axis=-1)


def network_input(
    powers: Float[Array, "batch frames columns"], mask: Bool[Array, "batch frames"], front_end: BandPowers
) -> Float[Array, "batch frames 2 columns"]:
    """The logarithm of the powers, and of their excess over each band's noise floor. The gain does not matter.

    The floor is the harmonic mean of short averages. Like a low quantile it ignores a passing event, and it
    needs no sort. `floor_frames` must divide the frames.
    """
    batch, frames, columns = powers.shape
    transform = np.minimum(np.arange(columns) // front_end.bins, len(front_end.features))
    alike = (transform == transform[:, None]) / np.bincount(transform)[transform]  # Averages within a transform.
    powers = powers * (front_end.frequencies() < front_end.top_of_band * front_end.sample_rate / 2)
    inside = mask[..., None].astype(powers.dtype)
    sums = (powers * inside).reshape(batch, -1, front_end.floor_frames, columns).sum(2)
    counts = inside.reshape(batch, -1, front_end.floor_frames, 1).sum(2)
    total = counts.sum(1, keepdims=True)
    scale = divide(total, matmul(sums.sum(1, keepdims=True), alike.astype(powers.dtype)))
    floor = divide(total, (counts / (divide(sums, counts) * scale + front_end.least_power)).sum(1, keepdims=True))
    level = jnp.log(powers * scale + front_end.least_power) * front_end.level_scale + front_end.level_offset
    excess = jnp.log(1 + front_end.excess_gain * jnp.maximum(powers * scale - front_end.floor_margin * floor, 0))
    return jnp.concatenate([level * inside, excess * inside], axis=-1).reshape(batch, frames, 2, columns)
