"""The classical baselines' features: a fixed number of statistics for a clip of any length."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Annotated

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tfjax.configs import Config, Count, NonNegative, Positive, Range, Seconds
from tfjax.signal.arrays import matmul, root
from tfjax.signal.cepstra import deltas, gtcc, mfcc
from tfjax.signal.framing import Audio, Image, Lengths, frame_count, mean_frame, neighbours, scale_to_peak
from tfjax.signal.levels import unit_power
from tfjax.signal.pooling import pooling_matrix
from tfjax.signal.stft import spectrogram
from tfjax.signal.texture import jet


@dataclasses.dataclass(frozen=True)
class Cepstra(Config):
    """The settings of `cepstral_statistics`."""

    window_seconds: Seconds = 0.025
    hop_seconds: Seconds = 0.010
    coefficients: Count = 13
    bands: Annotated[int, Range(1, 4096)] = 40
    mel_fmin: NonNegative = 0.0
    gammatone_fmin: NonNegative = 10.0
    range_db: Positive = 80.0


@dataclasses.dataclass(frozen=True)
class Blocks(Config):
    """The settings of `block_moments`."""

    window_seconds: Seconds = 0.016
    hop_seconds: Seconds = 0.008
    count: Annotated[int, Range(1, 1000)] = 9  # Along each axis.


def with_differences(
    image: Image, lengths: Lengths, slope: Callable[..., Image] = deltas
) -> Float[Array, "*batch frames tracks"]:
    """Each frame, followed by its first and second differences."""
    first = slope(image, lengths=lengths)
    return jnp.concatenate([image, first, slope(first, lengths=lengths)], axis=-1)


def regression_deltas(image: Image, lengths: Lengths) -> Image:
    """The slope of the line that best fits five frames, as in HTK. A clip's first and last frames repeat outwards."""
    before, after = neighbours(image, lengths)
    return (after - before + 2 * (neighbours(after, lengths)[1] - neighbours(before, lengths)[0])) / 10


def cepstral_statistics(
    audio: Audio, lengths: Int[Array, "*batch"], kind: str, sample_rate: int, settings: Cepstra = Cepstra()
) -> Float[Array, "*batch statistics"]:
    """The mean and variance of "mfcc" or "gtcc" coefficients and of their first and second differences."""
    window, hop = round(settings.window_seconds * sample_rate), round(settings.hop_seconds * sample_rate)
    transform = (
        functools.partial(mfcc, n_fft=window, fmin=settings.mel_fmin)
        if kind == "mfcc"
        else functools.partial(gtcc, window_length=window, fmin=settings.gammatone_fmin)
    )
    cepstra = transform(
        unit_power(audio, lengths),
        lengths=lengths,
        sample_rate=sample_rate,
        hop=hop,
        coefficients=settings.coefficients,
        bands=settings.bands,
        range_db=settings.range_db,
    )
    frames = frame_count(lengths, hop)
    tracks = with_differences(cepstra, frames)
    mean = mean_frame(tracks, frames)
    return jnp.concatenate([mean, mean_frame((tracks - mean) ** 2, frames)], axis=-1)[..., 0, :]


def block_moments(
    audio: Audio, lengths: Int[Array, "*batch"], sample_rate: int, settings: Blocks = Blocks()
) -> Float[Array, "*batch moments"]:
    """Second and third central moments in blocks of the pseudo-coloured spectrogram (Dennis et al., 2011).

    Each is given as its square or cube root, which puts the two on one scale.
    """
    n_fft, hop = round(settings.window_seconds * sample_rate), round(settings.hop_seconds * sample_rate)
    colours = jet(scale_to_peak(spectrogram(audio, lengths=lengths, n_fft=n_fft, hop=hop)))
    frames = frame_count(lengths, hop)[..., None, None, None]
    edges = frames * np.linspace(0, 1, settings.count + 1, dtype=np.float32)[:, None]
    rows = jnp.diff(jnp.clip(edges - jnp.arange(colours.shape[-2]), 0, 1), axis=-2) * settings.count / frames
    columns = pooling_matrix(colours.shape[-1], settings.count).astype(np.float32)
    # Measured from the colour of silence, where most pixels lie, the raw moments do not cancel.
    offsets = colours - jet(jnp.zeros((1, 1)))
    m1, m2, m3 = (matmul(rows, matmul(offsets**order, columns)) for order in (1, 2, 3))
    moments = jnp.stack([root(jnp.maximum(m2 - m1**2, 0)), jnp.cbrt(m3 - 3 * m1 * m2 + 2 * m1**3)], axis=-1)
    return moments.reshape(*audio.shape[:-1], -1)
