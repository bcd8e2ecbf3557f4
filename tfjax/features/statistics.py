"""The classical baselines' features: a fixed number of statistics for a clip of any length."""

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tfjax.signal.arrays import divide, matmul, root
from tfjax.signal.cepstra import deltas, gtcc, mfcc
from tfjax.signal.framing import Audio, frame_count, mean_frame, mean_square, scale_to_peak
from tfjax.signal.pooling import pooling_matrix
from tfjax.signal.stft import spectrogram
from tfjax.signal.texture import jet

COEFFICIENTS, BANDS = 13, 40
BLOCKS = 9


def cepstral_statistics(
    audio: Audio, lengths: Int[Array, "*batch"], kind: str, sample_rate: int
) -> Float[Array, "*batch 78"]:
    """The mean and variance of 13 "mfcc" or "gtcc" coefficients and of their first and second differences."""
    window, hop = round(0.025 * sample_rate), round(0.010 * sample_rate)
    audio = divide(audio, root(mean_square(audio, lengths))[..., None])
    shared = dict(lengths=lengths, sample_rate=sample_rate, coefficients=COEFFICIENTS, bands=BANDS, hop=hop)
    cepstra = mfcc(audio, n_fft=window, **shared) if kind == "mfcc" else gtcc(audio, window_length=window, **shared)  # type: ignore[arg-type]
    frames = frame_count(lengths, hop)
    first = deltas(cepstra, lengths=frames)
    tracks = jnp.concatenate([cepstra, first, deltas(first, lengths=frames)], axis=-1)
    mean = mean_frame(tracks, frames)
    return jnp.concatenate([mean, mean_frame((tracks - mean) ** 2, frames)], axis=-1)[..., 0, :]


def block_moments(audio: Audio, lengths: Int[Array, "*batch"], sample_rate: int) -> Float[Array, "*batch 486"]:
    """Second and third central moments in 9 by 9 blocks of the pseudo-coloured spectrogram (Dennis et al., 2011).

    Each is given as its square or cube root, which puts the two on one scale.
    """
    n_fft, hop = round(0.016 * sample_rate), round(0.008 * sample_rate)
    colours = jet(scale_to_peak(spectrogram(audio, lengths=lengths, n_fft=n_fft, hop=hop)))
    frames = frame_count(lengths, hop)[..., None, None, None]
    edges = frames * np.linspace(0, 1, BLOCKS + 1, dtype=np.float32)[:, None]
    rows = jnp.diff(jnp.clip(edges - jnp.arange(colours.shape[-2]), 0, 1), axis=-2) * BLOCKS / frames
    columns = pooling_matrix(colours.shape[-1], BLOCKS).astype(np.float32)
    # Measured from the colour of silence, where most pixels lie, the raw moments do not cancel.
    offsets = colours - jet(jnp.zeros((1, 1)))
    m1, m2, m3 = (matmul(rows, matmul(offsets**order, columns)) for order in (1, 2, 3))
    moments = jnp.stack([root(jnp.maximum(m2 - m1**2, 0)), jnp.cbrt(m3 - 3 * m1 * m2 + 2 * m1**3)], axis=-1)
    return moments.reshape(*audio.shape[:-1], -1)
