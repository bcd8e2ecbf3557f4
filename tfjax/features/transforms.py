"""The time-frequency transforms that a front end can name: `sif`, `cif`, `cqt`, and a user's own."""

import abc
import dataclasses
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from jax import Array

from tfjax.configs import Count, NonNegative, Positive, Range, Seconds
from tfjax.errors import InputError
from tfjax.registry import Part, Registry
from tfjax.signal import cochleogram, cqt, scales, stft
from tfjax.signal.regions import HOLDOFF
from tfjax.signal.tiling import Kernel, run_kernel

FEATURES = {"sif": "Spectrogram", "cif": "Cochleogram", "cqt": "ConstantQ"}
TRANSFORMS = Registry("feature", "tfjax.features", {name: f"{__name__}:{kind}" for name, kind in FEATURES.items()})


@dataclasses.dataclass(frozen=True)
class Transform(Part, abc.ABC):
    """The base of a time-frequency transform that `Fusion` and `BandPowers` take among their `features`.

    A subclass is a frozen dataclass with a class attribute `name`, and defines `frequencies` and `power`. Its fields
    are saved with the model.

    Args:
        hop_seconds: The time between frames, where the front end does not set it.
        window_seconds: The length of a frame, where the front end does not set it.
    """

    registry = TRANSFORMS
    holdoff: ClassVar[int] = HOLDOFF
    as_magnitude: ClassVar[bool] = True  # The fusion paper's image is the root of the power.

    hop_seconds: Seconds = 0.004
    window_seconds: Seconds = 0.064

    @abc.abstractmethod
    def frequencies(self, sample_rate: float, window_length: int) -> np.ndarray:
        """The centre of each bin in Hz, lowest first.

        Args:
            sample_rate: The audio's rate, in Hz.
            window_length: The samples in a frame.
        """

    @abc.abstractmethod
    def power(self, audio: Array, sample_rate: float, window_length: int, hop: int) -> Array:
        """The `(batch, 1 + samples // hop, bins)` powers, as a pure JAX function.

        Args:
            audio: `(batch, samples)`. Frame `m` may read the samples within `window_length` of sample `m * hop`.
            sample_rate: The audio's rate, in Hz.
            window_length: The samples in a frame.
            hop: The samples between frames.
        """

    def _kernel(self, sample_rate: float, window_length: int, hop: int) -> Kernel:
        margin = -(-window_length // hop)

        def of_tile(tile: Array, count: int) -> Array:
            return self.power(tile, sample_rate, window_length, hop)[:, margin : margin + count]

        return Kernel(of_tile, hop, margin * hop, margin * hop, width=4 * window_length)


class _Tiled(Transform):
    """A transform that is written for one tile."""

    def power(self, audio: Array, sample_rate: float, window_length: int, hop: int) -> Array:
        return run_kernel(self._kernel(sample_rate, window_length, hop), audio, None)


@dataclasses.dataclass(frozen=True)
class Spectrogram(_Tiled):
    """The STFT's power, without the bins at 0 Hz and Nyquist."""

    name = "sif"

    window: Literal["hamming", "hann", "blackman", "boxcar"] = "hamming"

    def frequencies(self, sample_rate: float, window_length: int) -> np.ndarray:
        return scales.spectrogram_frequencies(sample_rate=sample_rate, n_fft=window_length)[1:-1]

    def _kernel(self, _sample_rate: float, window_length: int, hop: int) -> Kernel:
        return stft.power_kernel(window_length, hop, self.window).then(lambda power: power[..., 1:-1])


@dataclasses.dataclass(frozen=True)
class Cochleogram(_Tiled):
    name = "cif"
    as_magnitude = False

    hop_seconds: Seconds = 0.005
    window_seconds: Seconds = 0.025
    bands: Annotated[int, Range(1, 4096)] = scales.GAMMATONE_BANDS
    fmin: NonNegative = scales.GAMMATONE_FMIN

    def frequencies(self, sample_rate: float, _window_length: int) -> np.ndarray:
        return scales.cochleogram_frequencies(sample_rate=sample_rate, bands=self.bands, fmin=self.fmin)

    def _kernel(self, sample_rate: float, window_length: int, hop: int) -> Kernel:
        return cochleogram.cochleogram_kernel(sample_rate, self.bands, self.fmin, None, window_length, hop)


@dataclasses.dataclass(frozen=True)
class ConstantQ(_Tiled):
    """Its atoms have lengths of their own, so it has no use for a window's."""

    name = "cqt"
    holdoff = 1

    bins_per_octave: Count = scales.CQT_BINS_PER_OCTAVE
    fmin: Positive = scales.CQT_FMIN

    def frequencies(self, sample_rate: float, _window_length: int) -> np.ndarray:
        return scales.cqt_frequencies(sample_rate=sample_rate, bins_per_octave=self.bins_per_octave, fmin=self.fmin)

    def _kernel(self, sample_rate: float, window_length: int, hop: int) -> Kernel:
        cycles = self.frequencies(sample_rate, window_length) / sample_rate
        return cqt.cqt_power_kernel(cycles, self.bins_per_octave, hop)


def as_transform(feature: str | Transform) -> Transform:
    """A name stands for that transform's defaults."""
    return TRANSFORMS[feature]() if isinstance(feature, str) else feature


def checked_features(features: Sequence[str | Transform]) -> tuple[str | Transform, ...]:
    """One or more distinct transforms. A built-in one with its defaults is given as its name, so equals stay equal."""
    transforms = [as_transform(feature) for feature in features]
    if not transforms or len(set(transforms)) < len(transforms):
        names = ",".join(transform.name for transform in transforms)
        raise InputError(f"features={names!r} must name one or more of {', '.join(FEATURES)}, once each")
    return tuple(t.name if t.name in FEATURES and t == as_transform(t.name) else t for t in transforms)
