"""The robust recipe's front end: band powers at two resolutions, and a network's view of them."""

import dataclasses
from typing import Annotated

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tfjax.configs import NonNegative, Positive, Range, SampleRate, Seconds, Share
from tfjax.features.images import Feature, FrontEnd
from tfjax.features.transforms import Spectrogram, Transform
from tfjax.signal.arrays import SAMPLE_RATE, divide, matmul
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
        sample_rate: The rate that it runs at, in Hz. This and the others that may be None then follow the data.
        bins: The bins that each feature is pooled to.
        hop_seconds: The time between frames.
        window_seconds: The length of a frame.
        fmin: The bottom of the lowest bin, in Hz.
        knee_hz: The bins are even in `log(hertz + knee_hz)`. With 0, they are even in the transform's own bins.
        steady_cap: A band whose noise floor is more than this many times a typical band's power is turned down to
            about that, so that a hum or a rumble hides nothing. None leaves it.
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
    sample_rate: SampleRate | None = None  # type: ignore[assignment]
    bins: Annotated[int, Range(1, 4096)] = 128
    hop_seconds: Seconds | None = None
    window_seconds: Seconds | None = None
    fmin: NonNegative | None = None
    knee_hz: NonNegative | None = None
    steady_cap: Positive | None = 30.0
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
    def rate(self) -> int:
        """`sample_rate`, or 16 kHz while that is open."""
        return self.sample_rate or SAMPLE_RATE

    @property
    def subframe_hop(self) -> int:
        """The samples between sub-frames."""
        return max(1, round((self.hop_seconds or 0.008) * self.rate / self.subframes))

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
        options = (self.rate, self.bins, self.hop / self.rate, self.window_seconds or 0.032)
        return tuple(
            Feature(transform, *options, True, self.fmin or 0, self.knee_hz or 0) for transform in self.transforms
        )

    def _subframe(self) -> Feature:
        seconds = (n / self.rate for n in (self.subframe_hop, 2 * max(self.subframe_hop, self.subframe_bands)))
        return Feature(self.subframe_transform, self.rate, self.subframe_bands, *seconds, power=True)  # type: ignore[misc, arg-type]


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
    shown = front_end.frequencies() < front_end.top_of_band * front_end.rate / 2
    powers, inside = powers * shown, mask[..., None].astype(powers.dtype)
    counts = inside.reshape(batch, -1, front_end.floor_frames, 1).sum(2)
    averages = divide((powers * inside).reshape(batch, -1, front_end.floor_frames, columns).sum(2), counts)

    def mean(short: Array) -> Array:
        return divide((counts * short).sum(1, keepdims=True), counts.sum(1, keepdims=True))

    def to_unit_mean(short: Array) -> Array:
        return divide(1.0, matmul(mean(short), alike.astype(powers.dtype)))

    scale = to_unit_mean(averages)
    if front_end.steady_cap is not None:
        weights = shown[:, None] * alike / np.maximum(shown @ alike, 1e-9)
        typical = jnp.exp(matmul(jnp.log(mean(averages) * scale + 1e-5), weights.astype(powers.dtype)))
        scale /= 1 + divide(1.0, mean(1 / (averages * scale + 1e-7))) / (front_end.steady_cap * typical)
        scale *= to_unit_mean(averages * scale)
    floor = divide(1.0, mean(1 / (averages * scale + front_end.least_power)))
    level = jnp.log(powers * scale + front_end.least_power) * front_end.level_scale + front_end.level_offset
    excess = jnp.log(1 + front_end.excess_gain * jnp.maximum(powers * scale - front_end.floor_margin * floor, 0))
    return jnp.concatenate([level * inside, excess * inside], axis=-1).reshape(batch, frames, 2, columns)
