"""From a clip's images to the fused windows that a network classifies."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple, get_args

import jax.numpy as jnp
from jax import Array

from tfjax.configs import Count, NonNegative, Positive, Range, Share
from tfjax.errors import InputError
from tfjax.features.images import Feature, FrontEnd, feature_image
from tfjax.features.transforms import Transform
from tfjax.signal.arrays import divide
from tfjax.signal.calling import array_function
from tfjax.signal.denoise import denoise
from tfjax.signal.framing import Audio, Lengths, frame_count, scale_to_peak
from tfjax.signal.pooling import POOLED_BINS
from tfjax.signal.regions import MAX_REGIONS, WINDOW_FRAMES, crop_windows, cut_windows, select_rois
from tfjax.signal.subbands import cut_subbands, strongest_subbands

# By features and denoising. These systems otherwise lean on weak details, which noise buries.
CONTRASTS: dict[tuple, float] = {(("cif",), True): 1.4, (("cif",), False): 1.4, (("sif",), False): 2.4}
SUBBAND_CONTRAST, SUBBANDS_PER_REGION = 1.3, 2
WindowKind = Literal["pool", "crop"]
WINDOW_KINDS = get_args(WindowKind)
CropKind = Literal["bin", "subbands"]
CROP_KINDS = get_args(CropKind)


@dataclasses.dataclass(frozen=True)
class Fusion(FrontEnd):
    """The fusion paper's front end. The defaults are those of its Table 4.

    Args:
        features: Any of "sif", "cif" and "cqt", or a `Transform`. The first one places the windows.
        sample_rate: The rate that it runs at, in Hz.
        denoise: Whether to subtract the noise at the clip's ends.
        window: "pool" averages each image down to `bins`. "crop" cuts `bins` from the unpooled image.
        holdoff: The least distance between regions, in frames. None takes 3, or 1 where "cqt" comes first.
        local_maxima: Whether only local peaks of energy can be regions.
        contrast: The power that scaled windows are raised to. None takes 1, or more for some weak systems.
        bins: A window's size along frequency.
        frames: A window's size along time.
        max_regions: The most regions that a clip has.
        threshold: A region's least energy, as a share of the strongest's.
        noise_frames: The frames at each end that estimate the noise.
        skip_seconds: The time at each end that overlaps the zero padding, and is left out of that estimate.
        crop_at: Where "crop" cuts. "bin" centres on each region's strongest bin. "subbands" divides the image into
            fixed runs of `bins`, and takes the strongest of those in all regions, up to twice `max_regions`. That is
            far more accurate.
    """

    features: tuple[str | Transform, ...] = ("sif", "cif")
    denoise: bool = True
    window: WindowKind = "pool"
    holdoff: Count | None = None
    local_maxima: bool = False
    contrast: Positive | None = None
    bins: Count = POOLED_BINS
    frames: Count = WINDOW_FRAMES
    max_regions: Annotated[int, Range(1, 1000)] = MAX_REGIONS
    threshold: Share = 0.1
    noise_frames: Annotated[int, Range(1, 1000)] = 3
    skip_seconds: NonNegative = 0.032
    crop_at: CropKind = "bin"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window == "pool" and self.crop_at != "bin":
            raise InputError(f'crop_at={self.crop_at!r} applies only to window="crop"')

    def settled(self) -> "Fusion":
        """This front end with the hold-off and contrast that follow from its features, where they were left open."""
        names = tuple(transform.name for transform in self.transforms)
        usual = SUBBAND_CONTRAST if self.crop_at == "subbands" else 1.0
        return dataclasses.replace(
            self,
            holdoff=self.holdoff or self.transforms[0].holdoff,
            contrast=self.contrast or CONTRASTS.get((names, self.denoise), usual),
        )

    @property
    def images(self) -> tuple[Feature, ...]:
        """The image of each feature."""
        bins = self.bins if self.window == "pool" else None
        return tuple(Feature(transform, self.sample_rate, bins) for transform in self.transforms)


class Windows(NamedTuple):
    """A clip's regions of interest."""

    images: Array  # (..., regions, frames, bins, features), each channel scaled to a peak of 1
    weights: Array  # (..., regions): shares of the energy, which sum to 1; zero for an invalid region
    seconds: Array  # (..., regions): where each window is centred


@array_function
def fused_windows(audio: Audio, *, lengths: Lengths = None, fusion: Fusion = Fusion()) -> Windows:
    """Every feature cut at the same instants, those of the first feature's regions of interest.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        fusion: The features, and how their windows are chosen.

    >>> fused_windows(jnp.ones(8000)).images.shape
    (9, 40, 52, 2)
    """
    images = [feature_image(audio, feature=feature, lengths=lengths) for feature in fusion.images]
    return fuse(fusion, images, jnp.full(audio.shape[:-1], audio.shape[-1]) if lengths is None else lengths)


def fuse(fusion: Fusion, images: Sequence[Array], lengths: Array) -> Windows:
    """`fused_windows`, from the images that `fusion.images` describes. `lengths` counts samples."""
    images = denoised(fusion, images, lengths)
    return windows_at_regions(fusion, images, images[0], lengths)


def denoised(fusion: Fusion, images: Sequence[Array], lengths: Array) -> Sequence[Array]:
    """Each image less the noise at its ends, where the front end denoises."""
    if not fusion.denoise:
        return images
    skipped, hops = round(fusion.skip_seconds * fusion.sample_rate), [feature.hop for feature in fusion.images]
    return [
        denoise(image, lengths=frame_count(lengths, hop), skip=math.ceil(skipped / hop), edge=fusion.noise_frames)
        for image, hop in zip(images, hops, strict=True)
    ]


def windows_at_regions(fusion: Fusion, images: Sequence[Array], guide: Array, lengths: Array) -> Windows:
    """The images' windows at the regions of `guide`, which is an image of the first feature."""
    fusion, hops = fusion.settled(), [feature.hop for feature in fusion.images]
    counts = [frame_count(lengths, hop) for hop in hops]
    assert fusion.holdoff is not None and fusion.contrast is not None
    positions, valid = select_rois(
        guide,
        lengths=counts[0],
        holdoff=fusion.holdoff,
        threshold=fusion.threshold,
        max_regions=fusion.max_regions,
        local_maxima=fusion.local_maxima,
    )
    cut: Callable[..., Array]
    if fusion.crop_at == "subbands":
        count = SUBBANDS_PER_REGION * fusion.max_regions
        positions, places, energy = strongest_subbands(guide, positions, valid, fusion.bins, count)
        valid = energy >= fusion.threshold * energy[..., :1]
        cut = functools.partial(cut_subbands, places=places, bins=fusion.bins)
    else:
        energy = jnp.take_along_axis(guide.sum(-1), positions, axis=-1)
        cut = cut_windows if fusion.window == "pool" else functools.partial(crop_windows, bins=fusion.bins)
    samples = positions * hops[0]
    channels = [
        scale_to_peak(
            cut(
                image, jnp.minimum((samples + hop // 2) // hop, count[..., None] - 1), lengths=count, size=fusion.frames
            )
        )
        for image, count, hop in zip(images, counts, hops, strict=True)
    ]
    relative = (divide(energy, energy[..., :1]) * valid).at[..., 0].set(1)
    return Windows(
        _raised(jnp.stack(channels, -1), fusion.contrast),
        relative / relative.sum(-1, keepdims=True),
        samples / fusion.sample_rate,
    )


def _raised(windows: Array, power: float) -> Array:
    """With a gradient of zero at zero, where that of a power below 1 is infinite."""
    is_zero = windows == 0
    return jnp.where(is_zero, 0, jnp.where(is_zero, 1, windows) ** power)
