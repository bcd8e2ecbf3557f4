"""The robust recipe's front end: band powers, which noise can be mixed into, and a network's view of them."""

import dataclasses

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float

from tfjax.errors import require_count
from tfjax.features.images import Feature, feature_image, require_features
from tfjax.signal.arrays import SAMPLE_RATE, divide
from tfjax.signal.framing import Audio, Image, Lengths

# Above this share of Nyquist, a recording shows its anti-aliasing filter and synthetic noise does not. A network
# that saw those bins would learn to take the filter for an event.
TOP_OF_BAND = 0.935
FLOOR_FRAMES = 8
LEAST_POWER = 3e-5  # Relative to the window's mean.


@dataclasses.dataclass(frozen=True)
class BandPowers:
    """Each feature as a power, at one hop and pooled to the same bins, side by side along the last axis."""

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
    def images(self) -> tuple[Feature, ...]:
        options = (self.sample_rate, self.bins, self.hop_seconds, self.window_seconds)
        return tuple(Feature(name, *options, power=True) for name in self.features)

    @property
    def hop(self) -> int:
        return self.images[0].hop

    def frequencies(self) -> np.ndarray:
        return np.concatenate([feature.frequencies() for feature in self.images])


def band_powers(front_end: BandPowers, audio: Audio, lengths: Lengths) -> Image:
    return jnp.concatenate([feature_image(audio, feature=f, lengths=lengths) for f in front_end.images], axis=-1)


def network_input(
    powers: Float[Array, "batch frames columns"], mask: Bool[Array, "batch frames"], front_end: BandPowers
) -> Float[Array, "batch frames 2*columns"]:
    """The logarithm of the powers, and of their excess over each band's floor. The gain does not matter.

    The floor is the harmonic mean of short averages. Like a low quantile it ignores a passing event, and it
    needs no sort.
    """
    batch, frames, columns = powers.shape
    features = len(front_end.features)
    powers *= front_end.frequencies() < TOP_OF_BAND * front_end.sample_rate / 2
    inside = mask[..., None].astype(powers.dtype)
    sums = (powers * inside).reshape(batch, -1, FLOOR_FRAMES, columns).sum(2)
    counts = inside.reshape(batch, -1, FLOOR_FRAMES, 1).sum(2)
    total = counts.sum(1, keepdims=True)
    means = divide(sums.sum(1, keepdims=True), total).reshape(batch, 1, features, -1).mean(-1)
    scale = jnp.repeat(divide(1, means), columns // features, axis=-1)
    floor = divide(total, (counts / (divide(sums, counts) * scale + LEAST_POWER)).sum(1, keepdims=True))
    level = jnp.log(powers * scale + LEAST_POWER) / 4 + 0.5
    excess = jnp.log(1 + 2 * jnp.maximum(powers * scale - 1.5 * floor, 0))
    assert frames % FLOOR_FRAMES == 0
    return jnp.concatenate([level * inside, excess * inside], axis=-1)
