"""The pseudo-colour CENTRIST feature (Ren et al., 2016)."""

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tfjax.errors import require_positive
from tfjax.signal.arrays import divide, root
from tfjax.signal.bands import CENTRIST_RATE, gammatone_spectrogram
from tfjax.signal.calling import ContinuousPositive, array_function, per_band
from tfjax.signal.framing import Audio, Lengths, frame_count, scale_to_peak
from tfjax.signal.texture import PATCHES, census, jet, patch_histograms

WINDOW_SECONDS, HOP_SECONDS = 0.025, 0.010
DEPTH, BANDS, FMIN = 9.0, 50, 100.0


@array_function
def centrist_image(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = CENTRIST_RATE,
    depth: ContinuousPositive = DEPTH,
    window_seconds: float = WINDOW_SECONDS,
    hop_seconds: float = HOP_SECONDS,
    bands: int = BANDS,
    fmin: float = FMIN,
) -> Float[Array, "*batch frames bands"]:
    """The logarithm of `gammatone_spectrogram`, from `depth` nepers below its peak (0) up to the peak (1).

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        depth: The range of the logarithm, in nepers. It can be learnt, also for each band.
        window_seconds: The length of a frame.
        hop_seconds: The time between frames.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
    """
    require_positive(sample_rate=sample_rate, window_seconds=window_seconds, hop_seconds=hop_seconds)
    n_fft, hop = round(window_seconds * sample_rate), round(hop_seconds * sample_rate)
    image = gammatone_spectrogram(
        audio, lengths=lengths, sample_rate=sample_rate, n_fft=n_fft, hop=hop, bands=bands, fmin=fmin
    )
    return jnp.maximum(1 + jnp.log(jnp.maximum(scale_to_peak(image), 1e-30)) / per_band(bands, depth=depth)[0], 0)


@array_function
def centrist(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = CENTRIST_RATE,
    depth: ContinuousPositive = DEPTH,
    colour: bool = True,
    square_root: bool = False,
    window_seconds: float = WINDOW_SECONDS,
    hop_seconds: float = HOP_SECONDS,
    bands: int = BANDS,
    fmin: float = FMIN,
    patches: int = PATCHES,
) -> Float[Array, "*batch histograms 254"]:
    """Census histograms of five patches of each colour of `centrist_image`: 15 in all, or 5 in grey.

    Each drops the codes 0 and 255, and has zero mean and unit length. The gain of the audio does not matter.

    Args:
        audio: `(..., samples)`, floating point, with full scale ±1.
        lengths: Each clip's samples, where the batch is padded.
        sample_rate: The audio's rate, in Hz.
        depth: The range of the logarithm, in nepers.
        colour: Whether the image is pseudo-coloured, or grey.
        square_root: Whether to take the root of the counts, so that the few commonest codes weigh less.
        window_seconds: The length of a frame.
        hop_seconds: The time between frames.
        bands: The number of bands.
        fmin: The bottom of the range, in Hz.
        patches: The number of equal groups of bins.

    >>> centrist(jnp.ones(4800)).shape
    (15, 254)
    """
    image = centrist_image(
        audio,
        lengths=lengths,
        sample_rate=sample_rate,
        depth=depth,
        window_seconds=window_seconds,
        hop_seconds=hop_seconds,
        bands=bands,
        fmin=fmin,
    )
    channels = jet(image) if colour else image[..., None, :, :]
    if lengths is not None:
        lengths = jnp.broadcast_to(
            frame_count(lengths, round(hop_seconds * sample_rate))[..., None], channels.shape[:-2]
        )
    counts = patch_histograms(census(channels, lengths=lengths), patches=patches)[..., 1:-1]  # Padding has the code 0.
    counts = jnp.sqrt(counts) if square_root else counts
    centred = counts - counts.mean(-1, keepdims=True)
    unit = divide(centred, root((centred**2).sum(-1, keepdims=True)))
    return unit.reshape(*audio.shape[:-1], unit.shape[-3] * unit.shape[-2], unit.shape[-1])
