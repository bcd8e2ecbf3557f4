"""The fusion paper's three images: `sif`, `cif` and `cqt`."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfjax.errors import InputError, require_choice, require_positive
from tfjax.signal import cochleogram, cqt, scales, stft
from tfjax.signal.arrays import SAMPLE_RATE, array_function, root
from tfjax.signal.framing import Audio, Image, Lengths
from tfjax.signal.pooling import POOLED_BINS, average_pool, pooling_matrix
from tfjax.signal.regions import HOLDOFF
from tfjax.signal.tiling import Kernel, run_kernel


class _Defaults(NamedTuple):
    """The paper's settings, in samples at 16 kHz and in frames."""

    hop: int
    window_length: int
    holdoff: int


FEATURES = {
    "sif": _Defaults(stft.HOP, scales.N_FFT, HOLDOFF),
    "cif": _Defaults(cochleogram.HOP, cochleogram.WINDOW_LENGTH, HOLDOFF),
    "cqt": _Defaults(cqt.HOP, 0, 1),
}


def require_features(names: Sequence[str]) -> None:
    """The names must be known, distinct, and at least one."""
    for name in names:
        require_choice("feature", name, FEATURES)
    if not names or len(set(names)) < len(names):
        raise InputError(f"features={','.join(names)!r} must name one or more of {', '.join(FEATURES)}, once each")


@dataclasses.dataclass(frozen=True)
class Feature:
    """A named image at a sample rate. Its hop and window last as long as the paper's unless they are given."""

    name: str
    sample_rate: float = SAMPLE_RATE
    bins: int | None = POOLED_BINS  # None leaves the image unpooled.
    hop_seconds: float | None = None
    window_seconds: float | None = None  # The CQT's atoms have lengths of their own.
    power: bool = False  # Squared magnitudes. `cif` is an energy either way.

    def __post_init__(self) -> None:
        require_choice("feature", self.name, FEATURES)
        require_positive(sample_rate=self.sample_rate)

    @property
    def hop(self) -> int:
        return self._samples(self.hop_seconds or FEATURES[self.name].hop / SAMPLE_RATE)

    @property
    def window_length(self) -> int:
        return self._samples(self.window_seconds or FEATURES[self.name].window_length / SAMPLE_RATE)

    def frequencies(self) -> np.ndarray:
        """The mean centre frequency of each bin, in Hz."""
        centres = self._centres()
        return centres if self.bins is None else centres @ pooling_matrix(len(centres), self.bins)

    def kernel(self) -> Kernel:
        if self.name == "sif":
            kernel = stft.power_kernel(self.window_length, self.hop, stft.WINDOW).then(lambda x: x[..., 1:-1])
        elif self.name == "cif":
            kernel = cochleogram.cochleogram_kernel(self._centres(), self.sample_rate, self.window_length, self.hop)
        else:
            kernel = cqt.cqt_power_kernel(self._centres() / self.sample_rate, scales.CQT_BINS_PER_OCTAVE, self.hop)
        if self.name != "cif" and not self.power:
            kernel = kernel.then(root)
        bins = self.bins
        return kernel if bins is None else kernel.then(lambda image: average_pool(image, bins=bins))

    def _samples(self, seconds: float) -> int:
        return max(1, round(seconds * self.sample_rate))

    def _centres(self) -> np.ndarray:
        if self.name == "sif":
            return scales.spectrogram_frequencies(sample_rate=self.sample_rate, n_fft=self.window_length)[1:-1]
        if self.name == "cif":
            return scales.cochleogram_frequencies(sample_rate=self.sample_rate)
        return scales.cqt_frequencies(sample_rate=self.sample_rate)


@array_function
def feature_image(audio: Audio, *, feature: Feature, lengths: Lengths = None) -> Image:
    """The image that `feature` describes."""
    return run_kernel(feature.kernel(), audio, lengths)


@array_function
def sif(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = SAMPLE_RATE, bins: int | None = POOLED_BINS
) -> Image:
    """The spectrogram image feature: 64 ms every 4 ms, without its outer two bins, pooled to `bins`.

    >>> sif(np.zeros((3, 16000))).shape
    (3, 251, 52)
    """
    return feature_image(audio, feature=Feature("sif", sample_rate, bins), lengths=lengths)


@array_function
def cif(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = SAMPLE_RATE, bins: int | None = POOLED_BINS
) -> Image:
    """The cochleogram image feature: 25 ms every 5 ms, pooled to `bins`."""
    return feature_image(audio, feature=Feature("cif", sample_rate, bins), lengths=lengths)


@array_function
def cqt_image(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = SAMPLE_RATE, bins: int | None = POOLED_BINS
) -> Image:
    """The constant-Q image: a frame every 4 ms, pooled to `bins`."""
    return feature_image(audio, feature=Feature("cqt", sample_rate, bins), lengths=lengths)
