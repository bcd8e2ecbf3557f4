"""A transform's image, pooled, and the fusion paper's three: `sif`, `cif` and `cqt`."""

import dataclasses
from typing import Any

import numpy as np

from tfjax.configs import Config, SampleRate
from tfjax.errors import InputError, require_positive
from tfjax.features.transforms import Cochleogram, ConstantQ, Spectrogram, Transform, as_transform, checked_features
from tfjax.signal.arrays import SAMPLE_RATE, root, weigh
from tfjax.signal.calling import array_function
from tfjax.signal.framing import Audio, Image, Lengths
from tfjax.signal.pooling import POOLED_BINS, pooling_matrix
from tfjax.signal.tiling import Kernel, run_kernel


@dataclasses.dataclass(frozen=True)
class Feature:
    """A transform's image at a sample rate. Its hop and window are the transform's own unless they are given."""

    transform: Transform
    sample_rate: float = SAMPLE_RATE
    bins: int | None = POOLED_BINS  # None leaves the image unpooled.
    hop_seconds: float | None = None
    window_seconds: float | None = None
    power: bool = False  # Otherwise a magnitude, where the transform's image is one.
    fmin: float = 0  # Where the pooled bins start.
    knee_hz: float = 0  # Above 0, they are even in `log(hertz + knee_hz)`.

    def __post_init__(self) -> None:
        require_positive(sample_rate=self.sample_rate)

    @property
    def name(self) -> str:
        return self.transform.name

    @property
    def hop(self) -> int:
        return self._samples(self.hop_seconds or self.transform.hop_seconds)

    @property
    def window_length(self) -> int:
        return self._samples(self.window_seconds or self.transform.window_seconds)

    @property
    def is_magnitude(self) -> bool:
        return self.transform.as_magnitude and not self.power

    def frequencies(self) -> np.ndarray:
        """The mean centre frequency of each bin, in Hz."""
        return self._centres() if self.bins is None else self._centres() @ self._pooling(self.bins)

    def kernel(self) -> Kernel:
        kernel, bins = self.transform._kernel(self.sample_rate, self.window_length, self.hop), self.bins
        if self.is_magnitude:
            kernel = kernel.then(root)
        return kernel if bins is None else kernel.then(lambda image: weigh(image, self._pooling(bins)))

    def _centres(self) -> np.ndarray:
        return np.asarray(self.transform.frequencies(self.sample_rate, self.window_length))

    def _pooling(self, bins: int) -> np.ndarray:
        centres = self._centres()
        centres, first = centres[centres >= self.fmin], int(np.count_nonzero(centres < self.fmin))
        if not len(centres):
            raise InputError(f"fmin={self.fmin} must be below Nyquist, {self.sample_rate / 2:g} Hz")
        widths = np.gradient(np.log(centres + self.knee_hz)) if self.knee_hz and len(centres) > 1 else None
        return np.pad(pooling_matrix(len(centres), bins, widths), [(first, 0), (0, 0)])

    def _samples(self, seconds: float) -> int:
        return max(1, round(seconds * self.sample_rate))


@dataclasses.dataclass(frozen=True)
class FrontEnd(Config):
    """What `Fusion` and `BandPowers` share: the transforms that they are made of, and a sample rate."""

    features: tuple[str | Transform, ...]
    sample_rate: SampleRate = SAMPLE_RATE

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "features", checked_features(self.features))

    @property
    def transforms(self) -> tuple[Transform, ...]:
        """Each feature, with its settings."""
        return tuple(map(as_transform, self.features))

    def settings(self) -> dict[str, Any]:
        """Every field, in the form that JSON takes, and each feature's own."""
        return super().settings() | {"features": [transform.settings() for transform in self.transforms]}


@array_function
def feature_image(audio: Audio, *, feature: Feature, lengths: Lengths = None) -> Image:
    """The image that `feature` describes."""
    return run_kernel(feature.kernel(), audio, lengths)


@array_function
def sif(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = SAMPLE_RATE, bins: int | None = POOLED_BINS
) -> Image:
    """The spectrogram image feature: 64 ms every 4 ms, without its outer two bins, pooled to `bins`.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        bins: The bins to pool to. None keeps them all.

    >>> sif(np.zeros((3, 16000))).shape
    (3, 251, 52)
    """
    return feature_image(audio, feature=Feature(Spectrogram(), sample_rate, bins), lengths=lengths)


@array_function
def cif(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = SAMPLE_RATE, bins: int | None = POOLED_BINS
) -> Image:
    """The cochleogram image feature: 25 ms every 5 ms, pooled to `bins`.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        bins: The bins to pool to. None keeps them all.
    """
    return feature_image(audio, feature=Feature(Cochleogram(), sample_rate, bins), lengths=lengths)


@array_function
def cqt_image(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = SAMPLE_RATE, bins: int | None = POOLED_BINS
) -> Image:
    """The constant-Q image: a frame every 4 ms, pooled to `bins`.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        bins: The bins to pool to. None keeps them all.
    """
    return feature_image(audio, feature=Feature(ConstantQ(), sample_rate, bins), lengths=lengths)
