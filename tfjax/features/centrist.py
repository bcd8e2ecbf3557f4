"""The pseudo-colour CENTRIST feature (Ren et al., 2016)."""

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from tfjax.errors import require_positive
from tfjax.signal.arrays import array_function, divide, root
from tfjax.signal.bands import CENTRIST_RATE, gammatone_spectrogram
from tfjax.signal.framing import Audio, Lengths, frame_count, scale_to_peak
from tfjax.signal.texture import census, jet, patch_histograms

WINDOW_SECONDS, HOP_SECONDS = 0.025, 0.010
DEPTH = 9.0


@array_function
def centrist_image(
    audio: Audio, *, lengths: Lengths = None, sample_rate: float = CENTRIST_RATE, depth: float = DEPTH
) -> Float[Array, "*batch frames 50"]:
    """The logarithm of `gammatone_spectrogram`, from `depth` nepers below its peak (0) up to the peak (1)."""
    require_positive(depth=depth, sample_rate=sample_rate)
    n_fft, hop = round(WINDOW_SECONDS * sample_rate), round(HOP_SECONDS * sample_rate)
    image = gammatone_spectrogram(audio, lengths=lengths, sample_rate=sample_rate, n_fft=n_fft, hop=hop)
    return jnp.maximum(1 + jnp.log(jnp.maximum(scale_to_peak(image), 1e-30)) / depth, 0)


@array_function
def centrist(
    audio: Audio,
    *,
    lengths: Lengths = None,
    sample_rate: float = CENTRIST_RATE,
    depth: float = DEPTH,
    colour: bool = True,
    square_root: bool = False,
) -> Float[Array, "*batch patches 254"]:
    """Census histograms of five patches of each colour of `centrist_image`: 15 in all, or 5 in grey.

    Each drops the codes 0 and 255, and has zero mean and unit length. The gain of the audio does not matter.
    `square_root` takes the root of the counts first, so that the few commonest codes weigh less.

    >>> centrist(jnp.ones(4800)).shape
    (15, 254)
    """
    image = centrist_image(audio, lengths=lengths, sample_rate=sample_rate, depth=depth)
    channels = jet(image) if colour else image[..., None, :, :]
    if lengths is not None:
        lengths = jnp.broadcast_to(
            frame_count(lengths, round(HOP_SECONDS * sample_rate))[..., None], channels.shape[:-2]
        )
    counts = patch_histograms(census(channels, lengths=lengths))[..., 1:-1]  # Padding has the code 0.
    counts = jnp.sqrt(counts) if square_root else counts
    centred = counts - counts.mean(-1, keepdims=True)
    unit = divide(centred, root((centred**2).sum(-1, keepdims=True)))
    return unit.reshape(*audio.shape[:-1], unit.shape[-3] * unit.shape[-2], unit.shape[-1])
