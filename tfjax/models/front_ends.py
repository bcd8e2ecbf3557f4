"""Front ends that learn. Each parameter starts at 0, which gives the fixed function, and no value of it is invalid."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import logit
from jaxtyping import Float

from tfjax.configs import Range
from tfjax.errors import InputError
from tfjax.models.resonators import band_energies, band_outputs
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.signal.bands import MEL_HOP
from tfjax.signal.calling import per_band
from tfjax.signal.cochleogram import HOP, WINDOW_LENGTH
from tfjax.signal.framing import Audio, Image, Lengths
from tfjax.signal.pcen import pcen
from tfjax.signal.scales import (
    ERB_SLOPE,
    GAMMATONE_BANDS,
    GAMMATONE_FMIN,
    cochleogram_frequencies,
    gammatone_bandwidths,
)

BANDWIDTH_FACTOR = 8  # The most that a bandwidth may differ from the auditory filter's at its centre, either way.
PCEN_FACTOR = 100  # The same for a time constant and a bias, from their first values.
GAINS, POWERS = (0, 1.5), (0.01, 1.5)

PerBand = float | Sequence[float]


class TrainableGammatone(nn.Module):
    """A Flax module: a gammatone bank that learns its centres and bandwidths. It starts as `cochleogram`.

    Call it with `(audio, lengths=None)`. A centre stays between 0 Hz and Nyquist, and may pass its neighbours. A
    bandwidth stays within a factor of 8 of the auditory filter's at that centre.

    Args:
        sample_rate: The audio's rate, in Hz.
        bands: The number of bands.
        fmin: The bottom of the first centres' range, in Hz.
        fmax: Its top, in Hz. None is Nyquist.
        window_length: The samples that a frame's energy is averaged over.
        hop: The samples between frames.
    """

    sample_rate: float = SAMPLE_RATE
    bands: int = GAMMATONE_BANDS
    fmin: float = GAMMATONE_FMIN
    fmax: float | None = None
    window_length: int = WINDOW_LENGTH
    hop: int = HOP

    def __call__(self, audio: Audio, lengths: Lengths = None) -> Image:
        return band_energies(audio, self._poles(), lengths=lengths, window_length=self.window_length, hop=self.hop)

    def waveforms(self, audio: Audio, lengths: Lengths = None) -> Float[Array, "*batch samples bands"]:
        """Each filter's output at the full rate, as `gammatone_bank` gives it. Name it as `apply`'s `method`.

        Args:
            audio: `(..., samples)`, floating point, with full scale ±1.
            lengths: Each clip's samples, where the batch is padded.
        """
        return band_outputs(audio, self._poles(), lengths=lengths)

    @nn.nowrap
    def learnt(self, params: Mapping[str, Array]) -> dict[str, Array]:
        """The filters' `centres`, and their `bandwidths` as `b` in `exp(-2π b t)`, in Hz.

        Args:
            params: This module's own parameters.
        """
        first, nyquist = np.log1p(ERB_SLOPE * self._first_centres()), math.log1p(ERB_SLOPE * self.sample_rate / 2)
        centres = jnp.expm1(_between(first, params["centres"], 0, nyquist)) / ERB_SLOPE
        auditory = gammatone_bandwidths(np.zeros(())) * (1 + ERB_SLOPE * centres)
        bandwidths = _near(auditory, params["bandwidths"], BANDWIDTH_FACTOR)
        return {"centres": jnp.minimum(centres, self.sample_rate / 2), "bandwidths": bandwidths}

    @nn.compact
    def _poles(self) -> Array:
        hertz = self.learnt(_offsets(self, len(self._first_centres()), "centres", "bandwidths"))
        return 2 * np.pi / self.sample_rate * jnp.stack([hertz["bandwidths"], hertz["centres"]])

    @nn.nowrap
    def _first_centres(self) -> np.ndarray:
        return cochleogram_frequencies(sample_rate=self.sample_rate, bands=self.bands, fmin=self.fmin, fmax=self.fmax)


class TrainablePCEN(nn.Module):
    """A Flax module: `pcen` that learns each band's time constant, gain, bias and power.

    Call it with `(image, lengths=None)`. Each of the four starts as given: one number, or one for each band.

    Args:
        sample_rate: The audio's rate, in Hz.
        hop: The samples between frames.
        time_constant: The smoother's memory, in seconds. It stays within a factor of 100 of this.
        gain: The exponent of the smoothed energy that divides the image. It stays between 0 and 1.5.
        bias: Added before the compression. It stays within a factor of 100 of this.
        power: The exponent of the compression. It stays between 0.01 and 1.5.
        eps: Keeps the divisor above zero. It is not learnt.
    """

    sample_rate: float = SAMPLE_RATE
    hop: int = MEL_HOP
    time_constant: PerBand = 0.4
    gain: PerBand = 0.98
    bias: PerBand = 2.0
    power: PerBand = 0.5
    eps: PerBand = 1e-6

    @nn.compact
    def __call__(self, image: Image, lengths: Lengths = None) -> Image:
        if np.ndim(image) < 2:
            raise InputError(f"image has shape {np.shape(image)}; it must be (..., frames, bins)")
        options = self.learnt(_offsets(self, np.shape(image)[-1], "time_constant", "gain", "bias", "power"))
        return pcen(
            image, lengths=lengths, sample_rate=self.sample_rate, hop=self.hop, eps=np.asarray(self.eps), **options
        )

    @nn.nowrap
    def learnt(self, params: Mapping[str, Array]) -> dict[str, Array]:
        """Each band's `time_constant`, `gain`, `bias` and `power`, as keywords for `pcen`.

        Args:
            params: This module's own parameters.
        """

        def first(name: str, low: float = 0, high: float = math.inf) -> Array:
            values = np.asarray(getattr(self, name), float)
            if not np.all((low < values) & (values < high)):
                raise InputError(f"{name}={getattr(self, name)} must start {Range(low, high, open=True)}")
            return per_band(len(params[name]), **{name: values})[0]

        return {
            "time_constant": _near(first("time_constant"), params["time_constant"], PCEN_FACTOR),
            "gain": _between(first("gain", *GAINS), params["gain"], *GAINS),
            "bias": _near(first("bias"), params["bias"], PCEN_FACTOR),
            "power": _between(first("power", *POWERS), params["power"], *POWERS),
        }


def _offsets(module: nn.Module, bands: int, *names: str) -> dict[str, Array]:
    return {name: module.param(name, nn.initializers.zeros, (bands,), jnp.float32) for name in names}


def _between(first: Any, offset: Array, low: float, high: float) -> Array:
    """`first`, moved along a logistic curve from `low` to `high`."""
    return low + (high - low) * jax.nn.sigmoid(logit((first - low) / (high - low)) + offset)


def _near(first: Any, offset: Array, factor: float) -> Array:
    """About `first * exp(offset)`, but within `factor` of `first`."""
    return first * factor ** jnp.tanh(offset / math.log(factor))
