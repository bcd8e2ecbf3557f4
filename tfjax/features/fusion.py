"""From a clip's images to the fused windows that a network classifies."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from tfjax.errors import InputError, require_choice, require_count
from tfjax.features.images import FEATURES, Feature, feature_image, require_features
from tfjax.signal.arrays import SAMPLE_RATE, array_function, divide
from tfjax.signal.denoise import denoise
from tfjax.signal.framing import Audio, Lengths, frame_count, scale_to_peak
from tfjax.signal.pooling import POOLED_BINS
from tfjax.signal.regions import crop_windows, cut_windows, select_rois

EDGE_SECONDS = 0.032  # Frames this near an end of the clip overlap its zero padding.
# By features and denoising. These systems otherwise lean on weak details, which noise buries.
CONTRASTS: dict[tuple, float] = {(("cif",), True): 1.4, (("cif",), False): 1.4, (("sif",), False): 2.4}
WINDOW_KINDS = ("pool", "crop")


@dataclasses.dataclass(frozen=True)
class Fusion:
    """The fusion paper's front end. The defaults are those of its Table 4."""

    features: tuple[str, ...] = ("sif", "cif")
    sample_rate: int = SAMPLE_RATE
    denoise: bool = True
    window: str = "pool"  # "crop" cuts in time and frequency from the unpooled image.
    holdoff: int | None = None  # None takes the first feature's.
    local_maxima: bool = False
    contrast: float | None = None  # The power that scaled windows are raised to. None takes CONTRASTS, or else 1.

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", tuple(self.features))
        require_features(self.features)
        require_choice("window", self.window, WINDOW_KINDS)
        if self.holdoff is None:
            object.__setattr__(self, "holdoff", FEATURES[self.features[0]].holdoff)
        if self.contrast is None:
            object.__setattr__(self, "contrast", CONTRASTS.get((self.features, self.denoise), 1.0))
        elif not self.contrast >= 1:
            raise InputError(f"contrast={self.contrast} must be at least 1")
        require_count(holdoff=self.holdoff, sample_rate=self.sample_rate)

    @property
    def images(self) -> tuple[Feature, ...]:
        bins = POOLED_BINS if self.window == "pool" else None
        return tuple(Feature(name, self.sample_rate, bins) for name in self.features)


class Windows(NamedTuple):
    """A clip's regions of interest."""

    images: Array  # (..., regions, 40, 52, features), each channel scaled to a peak of 1
    weights: Array  # (..., regions): shares of the energy, which sum to 1; zero for an invalid region
    seconds: Array  # (..., regions): where each window is centred


@array_function
def fused_windows(audio: Audio, *, lengths: Lengths = None, fusion: Fusion = Fusion()) -> Windows:
    """Every feature cut at the same instants, those of the first feature's regions of interest.

    >>> fused_windows(jnp.ones(8000)).images.shape
    (9, 40, 52, 2)
    """
    images = [feature_image(audio, feature=feature, lengths=lengths) for feature in fusion.images]
    return fuse(fusion, images, jnp.full(audio.shape[:-1], audio.shape[-1]) if lengths is None else lengths)


def fuse(fusion: Fusion, images: Sequence[Array], lengths: Array) -> Windows:
    """`fused_windows`, from the images that `fusion.images` describes. `lengths` counts samples."""
    hops = [feature.hop for feature in fusion.images]
    counts = [frame_count(lengths, hop) for hop in hops]
    if fusion.denoise:
        images = [
            denoise(image, lengths=count, skip=math.ceil(round(EDGE_SECONDS * fusion.sample_rate) / hop))
            for image, count, hop in zip(images, counts, hops, strict=True)
        ]
    assert fusion.holdoff is not None and fusion.contrast is not None
    positions, valid = select_rois(
        images[0], lengths=counts[0], holdoff=fusion.holdoff, local_maxima=fusion.local_maxima
    )
    samples = positions * hops[0]
    cut = cut_windows if fusion.window == "pool" else crop_windows
    channels = [
        scale_to_peak(cut(image, jnp.minimum((samples + hop // 2) // hop, count[..., None] - 1), lengths=count))
        for image, count, hop in zip(images, counts, hops, strict=True)
    ]
    energy = jnp.take_along_axis(images[0].sum(-1), positions, axis=-1)
    relative = (divide(energy, energy[..., :1]) * valid).at[..., 0].set(1)
    return Windows(
        jnp.stack(channels, -1) ** fusion.contrast,
        relative / relative.sum(-1, keepdims=True),
        samples / fusion.sample_rate,
    )
