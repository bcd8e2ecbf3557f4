"""The robust recipe's settings. The defaults were chosen on validation clips, in noises other than the test noises."""

import dataclasses
import math
from typing import Annotated

from tfjax.augment.shares import NoiseShares
from tfjax.configs import Config, Count, NonNegative, PartShare, Positive, Range, Seconds, Share
from tfjax.errors import InputError
from tfjax.recipes.base import Decoding
from tfjax.recipes.robust.front_end import BandPowers
from tfjax.recipes.robust.network import TimeResNet
from tfjax.training.step import Optimiser

Frames = Annotated[int, Range(1, 8192)]


@dataclasses.dataclass(frozen=True)
class Augmentation(Config):
    """How the robust recipe varies its examples. A share is of all examples, and SNRs are in dB.

    Args:
        lowest_snr: The hardest mixture.
        highest_snr: The easiest, apart from clean examples.
        snr_skew: Above 1, it favours low SNRs.
        clean_share: Examples with no noise.
        background_share: Examples that hold no event.
        distractor_share: Those of them that hold a foreign sound: a clip's envelope on a random spectrum.
        loudest_distractor: A distractor's highest SNR.
        faintest_onset: Below this SNR, an event's extent cannot be heard, and is not trained on.
        embedded_share: Examples whose noise fills the window, as in a recording, and not only the clip's length.
        recorded_share: The share of the noise that comes from recordings, where there are any.
        varied_share: Examples that are played faster or slower.
        speed_change: The most that the logarithm of their speed moves.
        varied_snr_bonus: Added to their SNR, so that an example is seldom made hard in both ways.
        variety: Scales `varied_share` and `speed_change`. None follows how much the clips vary within a class.
        equaliser_db: The deviation of the strongest random colouring.
        hidden_share: Examples that lose a band of up to a fifth of the spectrum.
        noise: How often the synthetic noise has each trait.
    """

    lowest_snr: float = -16.0
    highest_snr: float = 18.0
    snr_skew: Positive = 1.5
    clean_share: Share = 0.15
    background_share: PartShare = 0.15
    distractor_share: Share = 0.09
    loudest_distractor: float = 5.0
    faintest_onset: float = -8.0
    embedded_share: Share = 0.3
    recorded_share: Share = 0.5
    varied_share: Share = 0.25
    speed_change: Share = 0.06
    varied_snr_bonus: float = 12.0
    variety: Annotated[float, Range(0, 10)] | None = None
    equaliser_db: NonNegative = 6.0
    hidden_share: Share = 0.3
    noise: NoiseShares = dataclasses.field(default_factory=NoiseShares)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lowest_snr > self.highest_snr:
            raise InputError(f"lowest_snr={self.lowest_snr} must be at most highest_snr, {self.highest_snr}")


@dataclasses.dataclass(frozen=True)
class Segmentation(Config):
    """How the frames in which the network hears something are gathered into sounds, which it then labels.

    Args:
        active: A frame with more activity than this belongs to a sound.
        longest_pause: Within one sound, in seconds.
        margin: The seconds that are heard on each side of a sound.
        longest_sound: A longer one is labelled in pieces of this many seconds.
        background_odds: Raises the background class, since most training windows hold an event, and most sounds in a
            recording are none.
    """

    active: Share = 0.9
    longest_pause: Seconds = 0.3
    margin: Seconds = 0.12
    longest_sound: Seconds = 10.0
    background_odds: Positive = 400.0


@dataclasses.dataclass(frozen=True)
class RobustSettings(Config):
    """The fields of `RobustRecipe`, which explains them."""

    front_end: BandPowers = dataclasses.field(default_factory=BandPowers)
    epochs: Count | None = None
    optimiser: Optimiser = dataclasses.field(default_factory=lambda: Optimiser(64, 6e-3, 0.2, muon=True))
    augmentation: Augmentation = dataclasses.field(default_factory=Augmentation)
    width: Count = 160
    dilations: tuple[Frames, ...] = (1, 3, 9, 1)
    dropout: PartShare = 0.1
    label_smoothing: PartShare = 0.1
    sharpness: Positive = 1.8
    stride: Frames = 2
    patch: Count = 8
    patch_maps: Count = 24
    activity_weight: NonNegative = 0.5
    window_frames: Frames | None = None
    label_frames: Frames = 256
    segmentation: Segmentation = dataclasses.field(default_factory=Segmentation)
    decoding: Decoding = dataclasses.field(default_factory=lambda: Decoding(0.9, level=0.0, longest_gap=0.5))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.front_end.bins % self.patch:
            raise InputError(f"bins={self.front_end.bins} must be a multiple of {self.patch}")
        for name in ("window_frames", "label_frames"):
            if (getattr(self, name) or 0) % self.frame_multiple:
                raise InputError(f"{name}={getattr(self, name)} must be a multiple of {self.frame_multiple}")

    @property
    def sample_rate(self) -> int:
        """The rate that the model runs at, in Hz."""
        return self.front_end.sample_rate

    @property
    def hop(self) -> int:
        """The samples between frames."""
        return self.front_end.hop

    @property
    def frame_multiple(self) -> int:
        """What the frames of every window are a multiple of."""
        return math.lcm(2, self.stride, self.front_end.floor_frames)

    def network(self, classes: int) -> TimeResNet:
        """The Flax module.

        Args:
            classes: The number of labels.
        """
        bins = self.front_end.bins * len(self.front_end.features)
        return TimeResNet(
            classes, bins, self.width, self.dilations, self.stride, self.patch, self.patch_maps, self.dropout
        )
