"""Trains the hidden Markov models of all classes at once, by expectation and maximisation."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, Int

from tfjax.models.hmm import Hmm, forward, log_transitions, natural_parameters, powers
from tfjax.signal.arrays import matmul

LEAST_COUNT = 1e-3  # What has met fewer frames than this keeps its parameters.


class Lanes(NamedTuple):
    """Clips laid end to end in rows of one length, so that a corpus is one array with little padding."""

    frames: Float[Array, "lanes frames features"]
    progress: Float[Array, "lanes frames"]  # The share of its clip that lies before a frame, or -1 in the padding.
    classes: Int[Array, " lanes"]  # A lane holds clips of one class.


def pack(clips: Sequence[np.ndarray], targets: Sequence[int] | np.ndarray) -> Lanes:
    """Puts each `(frames, features)` clip, longest first, in the first lane of its class that has room."""
    size = max(map(len, clips))
    classes, filled = np.full(len(clips), -1, np.int32), np.zeros(len(clips), int)
    places = []
    for index in np.argsort([-len(clip) for clip in clips], kind="stable"):
        lane = np.argmax((classes < 0) | ((classes == targets[index]) & (filled + len(clips[index]) <= size)))
        places.append((clips[index], lane, filled[lane]))
        classes[lane], filled[lane] = targets[index], filled[lane] + len(clips[index])
    classes = classes[classes >= 0]
    frames = np.zeros((len(classes), size, clips[0].shape[1]), np.float32)
    progress = np.full((len(classes), size), -1, np.float32)
    for clip, lane, start in places:
        frames[lane, start : start + len(clip)] = clip
        progress[lane, start : start + len(clip)] = np.arange(len(clip)) / len(clip)
    return Lanes(*jax.device_put((frames, progress, classes)))


def fit_hmm(lanes: Lanes, classes: int, states: int, mixtures: int, iterations: int, least_variance: float) -> Hmm:
    """`flat_start`, and then so many steps of `reestimate`. Nothing is drawn at random."""
    hmm = flat_start(lanes, classes, states, mixtures, least_variance)
    for _ in range(iterations):
        hmm = jax.block_until_ready(reestimate(hmm, lanes, least_variance))
    return hmm


@functools.partial(jax.jit, static_argnums=(1, 2, 3))
def flat_start(lanes: Lanes, classes: int, states: int, mixtures: int, least_variance: float) -> Hmm:
    """Cuts every clip into equal parts, one for each Gaussian of each state in turn."""
    parts = jnp.floor(lanes.progress * states * mixtures)
    shares = parts[:, None, None] == np.arange(states * mixtures).reshape(states, mixtures).T[..., None]
    sums = _sums(shares.astype(lanes.frames.dtype), lanes, classes)
    blank = jnp.zeros((classes, mixtures, states, lanes.frames.shape[-1]))
    stay = jnp.full((classes, states), 0.9).at[:, -1].set(1)
    hmm = Hmm(stay, jnp.full(blank.shape[:-1], 1 / mixtures), blank, blank + 1)
    return _maximise(_maximise(hmm, sums, least_variance), sums, least_variance)  # The means, then the variances.


@jax.jit
def reestimate(hmm: Hmm, lanes: Lanes, least_variance: float) -> Hmm:
    """One step of Baum-Welch.

    The expected count of an event is the log-likelihood's derivative by that event's log probability. So the backward
    algorithm is the gradient of the forward one.
    """
    (classes, mixtures, states), (rows, count) = hmm.weights.shape, lanes.progress.shape
    gaussians = natural_parameters(hmm)[lanes.classes].reshape(rows, mixtures * states, -1)
    densities = matmul(gaussians, powers(lanes.frames).mT).reshape(rows, mixtures, states, count)

    def log_likelihood(staying: Array, leaving: Array, densities: Array) -> Array:
        emissions = jax.nn.logsumexp(densities, axis=1).T
        steps = forward(staying[lanes.classes].T, leaving[lanes.classes].T, emissions, lanes.progress.T <= 0)
        return jnp.where(lanes.progress.T >= 0, steps, 0).sum()

    stays, moves, shares = jax.grad(log_likelihood, (0, 1, 2))(*log_transitions(hmm.stay), densities)
    stay = jnp.where(stays + moves > LEAST_COUNT, jnp.clip(stays / (stays + moves), 0, 1), hmm.stay)
    return _maximise(hmm._replace(stay=stay), _sums(shares, lanes, classes), least_variance)


def _sums(
    shares: Float[Array, "lanes mixtures states frames"], lanes: Lanes, classes: int
) -> Float[Array, "classes mixtures states powers"]:
    """The sum of the `powers` of the frames, by the share that each Gaussian has of them."""
    sums = matmul(shares.reshape(len(shares), -1, shares.shape[-1]), powers(lanes.frames))
    return jax.ops.segment_sum(sums.reshape(*shares.shape[:-1], -1), lanes.classes, classes)


def _maximise(hmm: Hmm, sums: Float[Array, "classes mixtures states powers"], least_variance: float) -> Hmm:
    """New Gaussians. As in hmmlearn, the variances are taken about the means that `hmm` has."""
    counts = jnp.maximum(sums[..., -1], 0)
    means, squares = jnp.split(sums[..., :-1] / counts[..., None], 2, axis=-1)
    variances = jnp.maximum(squares - 2 * means * hmm.means + hmm.means**2, least_variance)
    visits, met = counts.sum(1, keepdims=True), counts[..., None] > LEAST_COUNT
    weights = jnp.where(visits > LEAST_COUNT, counts / visits, hmm.weights)
    return Hmm(hmm.stay, weights, jnp.where(met, means, hmm.means), jnp.where(met, variances, hmm.variances))
