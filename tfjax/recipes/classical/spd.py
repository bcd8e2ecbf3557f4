"""SPD-IF (Dennis, Tran and Chng, 2013): the nearest training clip, judged by the blocks that noise leaves alone."""

import dataclasses
from typing import Annotated

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Float

from tfjax.configs import Count, NonNegative, Positive, Range, SampleRate, Seconds
from tfjax.data.corpus import Corpus
from tfjax.features import spd
from tfjax.recipes.base import Outputs, Recipe, Weights
from tfjax.runtime.runs import Run
from tfjax.signal.arrays import SAMPLE_RATE, root

MATCHING = ("added_variance", "sharpness")  # The other settings are those of `spd_if`.


@dataclasses.dataclass(frozen=True)
class SpdRecipe(Recipe):
    """The nearest clean training clip, by the Hellinger distance over the reliable blocks of `spd_if`.

    Args:
        sample_rate: The rate that it runs at, in Hz.
        window_seconds: The length of a frame.
        hop_seconds: The time between frames.
        bands: The gammatone bands.
        fmin: The lowest band's centre, in Hz.
        range_db: How far below the clip's peak the levels reach.
        contrast: The stretch of the distribution's shares.
        blocks: The blocks along each axis.
        noise_seconds: The start of the clip that is taken as noise.
        added_variance: Is added to each block's, since many blocks are of one colour.
        sharpness: Turns each class's least distance into a logit. The default calibrates validation clips.
    """

    name = "spd"

    sample_rate: SampleRate = SAMPLE_RATE
    window_seconds: Seconds = spd.WINDOW_SECONDS
    hop_seconds: Seconds = spd.HOP_SECONDS
    bands: Annotated[int, Range(1, 4096)] = spd.BANDS
    fmin: NonNegative = spd.FMIN
    range_db: Positive = spd.RANGE_DB
    contrast: Positive = spd.CONTRAST
    blocks: Count = spd.BLOCKS
    noise_seconds: Seconds = spd.NOISE_SECONDS
    added_variance: Annotated[float, Range(1e-9, 1)] = 0.01
    sharpness: Positive = 250.0

    def fit(self, corpus: Corpus, _noises: Corpus | None, _seed: int, run: Run) -> Weights:
        means, variances, _ = zip(*run.devices.map_clips(SpdRecipe._blocks, self, corpus.audio), strict=True)
        members = np.eye(len(corpus.labels), dtype=np.float32)[:, corpus.targets]
        return {"means": np.stack(means, 1), "variances": np.stack(variances, 1), "members": members}

    def apply(self, weights: Weights, audio: Array, lengths: Array, classes: int) -> Outputs:  # noqa: ARG002
        def nearest_of_each_class(clip: tuple[Array, ...]) -> Array:
            means, variances, reliable = (values[:, None] for values in clip)
            reliable |= ~reliable.any()  # A steady sound is all noise.
            distances = hellinger(means, variances, weights["means"], weights["variances"])
            mean_distances = jnp.where(reliable, distances, 0).sum(0) / reliable.sum()
            return jnp.where(weights["members"] > 0, mean_distances, 1).min(-1)

        return Outputs(jax.nn.softmax(-self.sharpness * lax.map(nearest_of_each_class, self._blocks(audio, lengths))))

    def _blocks(self, audio: Array, lengths: Array) -> tuple[Array, ...]:
        options = {name: value for name, value in dataclasses.asdict(self).items() if name not in MATCHING}
        blocks = spd.spd_if(audio, lengths=lengths, **options)
        blocks = blocks._replace(variances=blocks.variances + self.added_variance)
        return tuple(values.reshape(len(audio), -1) for values in blocks)


def hellinger(mean: Array, variance: Array, other_mean: Array, other_variance: Array) -> Float[Array, "..."]:
    """The Hellinger distance between two Gaussians, from 0 to 1."""
    total = variance + other_variance
    overlap = jnp.sqrt(2 * jnp.sqrt(variance * other_variance) / total) * jnp.exp(
        -((mean - other_mean) ** 2) / total / 4
    )
    return root(jnp.maximum(1 - overlap, 0))
