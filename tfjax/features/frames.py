"""The features that a hidden Markov model can observe: a short vector for each frame."""

import abc
import dataclasses
from typing import Annotated

import jax.numpy as jnp
import numpy as np
from jax import Array

from tfjax.configs import Count, NonNegative, Positive, Range, Seconds
from tfjax.features import etsi, mpeg7
from tfjax.features.statistics import regression_deltas, with_differences
from tfjax.registry import Part, Registry
from tfjax.signal import pursuit
from tfjax.signal.bands import mel_spectrogram
from tfjax.signal.cepstra import mfcc
from tfjax.signal.context import filter_frames
from tfjax.signal.decibels import power_to_db
from tfjax.signal.framing import frame_count, scale_to_peak
from tfjax.signal.gabor import gabor_features

KINDS = {
    "mfcc": "MfccFrames",
    "etsi": "EtsiFrames",
    "mpeg7": "Mpeg7Frames",
    "gabor": "GaborFrames",
    "mp": "PursuitFrames",
}
FRAME_FEATURES = Registry("feature", "tfjax.frames", {name: f"{__name__}:{kind}" for name, kind in KINDS.items()})

Bands = Annotated[int, Range(2, 256)]


@dataclasses.dataclass(frozen=True)
class FrameFeature(Part, abc.ABC):
    """The base of what `HmmRecipe` takes as its `feature`. Its fields are saved with the model.

    One with a field `components` is reduced to that many, by a PCA of the training frames.
    """

    registry = FRAME_FEATURES

    @abc.abstractmethod
    def describe(self, audio: Array, lengths: Array, sample_rate: int) -> tuple[Array, Array]:
        """The `(batch, frames, values)` of clips with a peak of 1, and how many frames each has."""

    def add_dynamics(self, frames: Array, counts: Array) -> Array:
        """Each frame, followed by how it changes."""
        return with_differences(frames, counts, regression_deltas)


@dataclasses.dataclass(frozen=True)
class MfccFrames(FrameFeature):
    """`mfcc` without the zeroth coefficient.

    Args:
        window_seconds: The length of a frame.
        hop_seconds: The time between frames.
        coefficients: How many to keep, from the first.
        bands: The mel bands.
        range_db: How far below the clip's peak the floor of the logarithm lies.
    """

    name = "mfcc"

    window_seconds: Seconds = 0.016
    hop_seconds: Seconds = 0.008
    coefficients: Count = 12
    bands: Bands = 24
    range_db: Positive = 80.0

    def describe(self, audio: Array, lengths: Array, sample_rate: int) -> tuple[Array, Array]:
        n_fft, hop = round(self.window_seconds * sample_rate), round(self.hop_seconds * sample_rate)
        options = dict(coefficients=1 + self.coefficients, bands=self.bands, range_db=self.range_db)
        cepstra = mfcc(audio, lengths=lengths, sample_rate=sample_rate, n_fft=n_fft, hop=hop, **options)
        return cepstra[..., 1:], frame_count(lengths, hop)


@dataclasses.dataclass(frozen=True)
class PursuitFrames(FrameFeature):
    """Cepstra, joined to the four values of `matching_pursuit` at the same hop.

    Args:
        cepstra: The cepstra.
        atoms: How many are taken from each frame.
    """

    name = "mp"

    cepstra: MfccFrames = dataclasses.field(default_factory=MfccFrames)
    atoms: Count = pursuit.ATOMS

    def describe(self, audio: Array, lengths: Array, sample_rate: int) -> tuple[Array, Array]:
        cepstra, frames = self.cepstra.describe(audio, lengths, sample_rate)
        hop = round(self.cepstra.hop_seconds * sample_rate)
        atoms = pursuit.matching_pursuit(audio, lengths=lengths, hop=hop, atoms=self.atoms)
        return jnp.concatenate([cepstra, atoms], axis=-1), frames


@dataclasses.dataclass(frozen=True)
class EtsiFrames(FrameFeature):
    """`etsi_afe`, as the standard's server uses it: c0 and the log energy are one value, and differences span 90 ms.

    Args:
        peak: The level of each clip's peak, where full scale is 1.
    """

    name = "etsi"

    peak: Annotated[float, Range(1e-6, 1)] = 0.25

    def describe(self, audio: Array, lengths: Array, sample_rate: int) -> tuple[Array, Array]:
        values = etsi.etsi_afe(self.peak * audio, lengths=lengths, sample_rate=sample_rate)
        level = 0.6 * values[..., :1] / etsi.BANDS + 0.4 * values[..., -1:]
        return jnp.concatenate([level, values[..., 1:-1]], axis=-1), frame_count(lengths, sample_rate // 100)

    def add_dynamics(self, frames: Array, counts: Array) -> Array:
        """The slope and the curvature of a parabola through nine frames."""
        time = np.arange(-4, 5)
        dynamics = filter_frames(frames, counts, np.stack([time == 0, time / 4, (3 * time**2 - 20) / 28]))
        return dynamics.mT.reshape(*frames.shape[:-1], -1)


@dataclasses.dataclass(frozen=True)
class Mpeg7Frames(FrameFeature):
    """`mpeg7_descriptors`, with the powers in decibels.

    Args:
        components: The principal components that are kept.
        range_db: How far below the clip's peak the floor of the logarithm lies.
    """

    name = "mpeg7"

    components: Count = 12
    range_db: Positive = 80.0

    def describe(self, audio: Array, lengths: Array, sample_rate: int) -> tuple[Array, Array]:
        values = mpeg7.mpeg7_descriptors(audio, lengths=lengths, sample_rate=sample_rate)
        powers = mpeg7.power_columns(sample_rate)
        values = values.at[..., powers].set(_below_peak(values[..., powers], self.range_db))
        return values, frame_count(lengths, round(mpeg7.HOP_SECONDS * sample_rate))


@dataclasses.dataclass(frozen=True)
class GaborFrames(FrameFeature):
    """`gabor_features` of a log-mel spectrogram. They span many frames, so no differences are added.

    Args:
        components: The principal components that are kept.
        window_seconds: The length of a frame.
        hop_seconds: The time between frames.
        bands: The mel bands.
        fmin: The bottom of their range, in Hz.
        range_db: How far below the clip's peak the floor of the logarithm lies.
    """

    name = "gabor"

    components: Count = 36
    window_seconds: Seconds = 0.025
    hop_seconds: Seconds = 0.01
    bands: Bands = 23
    fmin: NonNegative = 64.0
    range_db: Positive = 80.0

    def describe(self, audio: Array, lengths: Array, sample_rate: int) -> tuple[Array, Array]:
        n_fft, hop = round(self.window_seconds * sample_rate), round(self.hop_seconds * sample_rate)
        options = dict(sample_rate=sample_rate, n_fft=n_fft, hop=hop, bands=self.bands, fmin=self.fmin)
        image = _below_peak(mel_spectrogram(audio, lengths=lengths, **options), self.range_db)
        frames = frame_count(lengths, hop)
        return gabor_features(image, lengths=frames), frames

    def add_dynamics(self, frames: Array, _counts: Array) -> Array:
        return frames


def _below_peak(powers: Array, range_db: float) -> Array:
    """In decibels below each clip's peak."""
    return power_to_db(scale_to_peak(powers), range_db=range_db)
