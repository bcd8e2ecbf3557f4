"""The robust recipe's settings. The defaults were chosen on validation clips, in noises other than the test noises."""

import dataclasses
import math
from typing import TYPE_CHECKING, Annotated

from tfjax.augment.shares import NoiseShares
from tfjax.configs import Config, Count, NonNegative, PartShare, Positive, Range, Seconds, Share
from tfjax.encoders.base import Encoder
from tfjax.errors import InputError
from tfjax.recipes.base import Decoding
from tfjax.recipes.robust.front_end import BandPowers
from tfjax.training.optimiser import Optimiser

if TYPE_CHECKING:
    from tfjax.recipes.robust.network import TimeResNet

Frames = Annotated[int, Range(1, 8192)]
WIDTH, DILATIONS = 160, (1, 3, 9, 1)  # For clips of many classes, and while they are open.


@dataclasses.dataclass(frozen=True)
class Augmentation(Config):
    """How the robust recipe varies its examples. A share is of all examples, and SNRs are in dB.

    Args:
        lowest_snr: The hardest mixture.
        highest_snr: The easiest, apart from clean examples.
        snr_skew: Above 1, it favours low SNRs.
        clean_share: Examples with no noise.
        background_share: Examples that are not drawn at an event. None takes more for fewer classes.
        anywhere_share: The share of those that come from anywhere in the annotated recordings, where there are any.
        foreign_share: The share of the rest that holds a foreign sound: random notes, talk, impacts and the like.
        distractor_share: The share of the rest that holds a clip's envelope on a random spectrum.
        loudest_distractor: A distractor's highest SNR.
        faintest_onset: Below this SNR, an event's extent cannot be heard, and is not trained on.
        embedded_share: Examples whose noise fills the window, as in a recording, and not only the clip's length.
        embedded_background: The same among the examples with no event.
        paste_share: The share of embedded examples that get a second sound.
        paste_db: The most that its level differs from the first's.
        recorded_clean_share: `clean_share` for windows of annotated recordings, which have noise of their own.
        recorded_paste_share: `paste_share` for those windows, where events may overlap.
        recorded_snr_bonus: Added to their SNR.
        mains_share: The share of the noise that has mains hum.
        narrow_share: Above 16 kHz, the examples that lose their upper bands, as a recording at a lower rate has.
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
    background_share: PartShare | None = None
    anywhere_share: Share = 0.9
    foreign_share: Share = 0.55
    distractor_share: Share = 0.3
    loudest_distractor: float = 5.0
    faintest_onset: float = -8.0
    embedded_share: Share = 0.4
    embedded_background: Share = 0.6
    paste_share: Share = 0.4
    paste_db: NonNegative = 6.0
    recorded_clean_share: Share = 0.3
    recorded_paste_share: Share = 0.8
    recorded_snr_bonus: float = 16.0
    mains_share: Share = 0.08
    narrow_share: Share = 0.4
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
    """For a network of format 1: how the frames in which it hears something are gathered into sounds.

    Args:
        active: A frame with more activity than this belongs to a sound.
        longest_pause: Within one sound, in seconds.
        margin: The seconds that are heard on each side of a sound.
        longest_sound: A longer one is labelled in pieces of this many seconds.
        background_odds: Raises the background class, since most training windows hold an event, and most sounds in a
            recording are none.
    """

    active: Share
    longest_pause: Seconds
    margin: Seconds
    longest_sound: Seconds
    background_odds: Positive


@dataclasses.dataclass(frozen=True)
class EncoderHead(Config):
    """The small network that reads a pretrained encoder's tokens, and how the two are trained.

    Args:
        width: The channels of its residual layers.
        dilations: One residual layer for each.
        dropout: The share of its embedding that is dropped in training.
        optimiser: The batch size and the learning rate.
        tuning_rate: The learning rate of the encoder's tuned layers, as a share of that.
    """

    width: Count = 128
    dilations: tuple[Frames, ...] = (1,)
    dropout: PartShare = 0.1
    optimiser: Optimiser = dataclasses.field(default_factory=lambda: Optimiser(32, 4e-3, 0.2, muon=True))
    tuning_rate: NonNegative = 0.05

    def network(self, classes: int) -> "TimeResNet":
        """The Flax module.

        Args:
            classes: The number of labels.
        """
        from tfjax.recipes.robust.network import TimeResNet  # Flax is slow to import, and only tracing needs it.

        return TimeResNet(classes, 0, self.width, self.dilations, 1, 1, 1, True, self.dropout)


@dataclasses.dataclass(frozen=True)
class RobustSettings(Config):
    """The fields of `RobustRecipe`, which explains them."""

    front_end: BandPowers = dataclasses.field(default_factory=BandPowers)
    epochs: Count | None = None
    optimiser: Optimiser | None = None
    augmentation: Augmentation = dataclasses.field(default_factory=Augmentation)
    width: Count | None = None
    dilations: tuple[Frames, ...] | None = None
    dropout: PartShare = 0.1
    label_smoothing: PartShare = 0.1
    sharpness: Positive = 1.8
    stride: Frames = 2
    patch: Count = 8
    patch_maps: Count = 24
    frame_weight: NonNegative = 0.5
    onset_weight: NonNegative = 1.5
    onset_frames: Positive = 2.5
    window_frames: Frames | None = None
    label_frames: Frames | None = None
    label_shifts: Annotated[int, Range(1, 8)] = 2
    fade_share: Annotated[float, Range(0.01, 1)] = 0.25
    background: str | None = None
    exclusive: bool | None = None
    shortest_event: NonNegative | None = None
    longest_pause: NonNegative | None = None
    decoding: Decoding | None = None
    channel_dropout: PartShare | None = None
    minutes: Positive | None = None
    encoder: str | Encoder | None = None
    encoder_head: EncoderHead = dataclasses.field(default_factory=EncoderHead)
    overlap_share: Annotated[float, Range(0.05, 0.5)] = 0.5
    segmentation: Segmentation | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.epochs and self.minutes:
            raise InputError("choose one of epochs and minutes")
        if self.encoder == "":
            raise InputError("encoder is empty; give a name such as openai/whisper-tiny, or a folder")
        if self.front_end.bins % self.patch:
            raise InputError(f"bins={self.front_end.bins} must be a multiple of {self.patch}")
        for name in ("window_frames", "label_frames"):
            if (getattr(self, name) or 0) % self.frame_multiple:
                raise InputError(f"{name}={getattr(self, name)} must be a multiple of {self.frame_multiple}")

    @property
    def sample_rate(self) -> int:
        """The rate that the model runs at, in Hz."""
        return self.front_end.rate

    @property
    def hop(self) -> int:
        """The samples between frames."""
        return self.front_end.hop

    @property
    def window_step(self) -> int:
        """The frames from one window of a recording to the next."""
        assert self.window_frames
        return self.window_frames - max(int(self.overlap_share * self.window_frames + 1e-6), 1)

    @property
    def frame_multiple(self) -> int:
        """What the frames of every window are a multiple of."""
        return math.lcm(2, self.stride, self.front_end.floor_frames)

    def network(self, classes: int) -> "TimeResNet":
        """The Flax module.

        Args:
            classes: The number of labels.
        """
        from tfjax.recipes.robust.network import TimeResNet  # Flax is slow to import, and only tracing needs it.

        bins = self.front_end.bins * len(self.front_end.features)
        return TimeResNet(
            classes,
            bins,
            self.width or WIDTH,
            DILATIONS if self.dilations is None else self.dilations,
            self.stride,
            self.patch,
            self.patch_maps,
            self.segmentation is None,
            self.dropout,
            self.channel_dropout or 0.0,
        )
