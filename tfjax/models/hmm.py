"""Left-to-right hidden Markov models whose states emit mixtures of diagonal Gaussians, one model for each class."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jaxtyping import Bool, Float, Int

from tfjax.signal.arrays import matmul
from tfjax.signal.framing import inside

IMPOSSIBLE = -1e30  # A log probability. Minus infinity would make gradients NaN.
FRAMES_AT_ONCE = 256  # Their scores under every Gaussian stay in the cache.


class Hmm(NamedTuple):
    """A clip starts in the first state, and may end in any. At each frame it stays, or moves on by one state."""

    stay: Float[Array, "classes states"]  # The probability of staying. It is 1 in the last state.
    weights: Float[Array, "classes mixtures states"]
    means: Float[Array, "classes mixtures states features"]
    variances: Float[Array, "classes mixtures states features"]


def log_likelihoods(
    hmm: Hmm, frames: Float[Array, "clips frames features"], lengths: Int[Array, " clips"]
) -> Float[Array, "clips classes"]:
    """The log-likelihood of each clip's own frames under each class's model, summed over all paths."""
    clips, count, features = frames.shape
    classes, mixtures, states = hmm.weights.shape
    gaussians = natural_parameters(hmm).transpose(3, 1, 2, 0).reshape(2 * features + 1, -1)

    def emission(frame: Array) -> Array:
        return jax.nn.logsumexp(matmul(powers(frame), gaussians).reshape(mixtures, -1), axis=0)

    emissions = lax.map(emission, frames.swapaxes(0, 1).reshape(-1, features), batch_size=FRAMES_AT_ONCE)
    emissions = emissions.reshape(count, clips, states, classes)
    steps = forward(*log_transitions(hmm.stay.T), emissions, jnp.arange(count) == 0)
    return jnp.where(inside(count, lengths).T[..., None], steps, 0).sum(0)


def powers(frames: Float[Array, "*batch features"]) -> Float[Array, "*batch powers"]:
    """`x`, `x²` and 1. A Gaussian's log density is linear in them, and their sums are all that training needs."""
    return jnp.concatenate([frames, frames**2, jnp.ones_like(frames[..., :1])], axis=-1)


def natural_parameters(hmm: Hmm) -> Float[Array, "classes mixtures states powers"]:
    """The vectors whose product with `powers` is the logarithm of each Gaussian's weighted density."""
    constant = _log(hmm.weights) - (hmm.means**2 / hmm.variances + jnp.log(2 * np.pi * hmm.variances)).sum(-1) / 2
    return jnp.concatenate([hmm.means / hmm.variances, -0.5 / hmm.variances, constant[..., None]], axis=-1)


def log_transitions(stay: Array) -> tuple[Array, Array]:
    """The log probabilities of staying in each state, and of leaving it."""
    return _log(stay), _log(1 - stay)


def forward(
    staying: Float[Array, "states models"],
    leaving: Float[Array, "states models"],
    emissions: Float[Array, "frames *batch states models"],
    starts: Bool[Array, "frames ..."],
) -> Float[Array, "frames *batch models"]:
    """The forward algorithm, in logarithms: each frame's likelihood, given the earlier frames of its clip.

    A new clip begins wherever `starts` is set. The models are the last axis, which is the one that vectorises.
    """
    first_state = (np.arange(len(staying)) == 0)[:, None]
    initial = jnp.where(first_state, 0, IMPOSSIBLE).astype(emissions.dtype)

    def step(belief: Array, frame: tuple[Array, Array]) -> tuple[Array, Array]:
        emission, start = frame
        arriving = jnp.where(first_state, IMPOSSIBLE, jnp.roll(belief + leaving, 1, axis=-2))
        joint = jnp.where(start, initial, jnp.logaddexp(belief + staying, arriving)) + emission
        likelihood = jax.nn.logsumexp(joint, axis=-2)
        return joint - likelihood[..., None, :], likelihood

    return lax.scan(step, jnp.zeros_like(emissions[0]), (emissions, starts))[1]


def _log(probability: Array) -> Array:
    return jnp.where(probability > 0, jnp.log(jnp.where(probability > 0, probability, 1)), IMPOSSIBLE)
