"""Dropout and batch norm whose results do not depend on how a batch is padded or split over devices.

Flax's dropout draws for a device's whole batch, and its batch norm averages the devices' means, which is
wrong where their shares of real examples differ.
"""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax


class Training(NamedTuple):
    """What a network needs only while it trains."""

    keys: Array  # One for each example.
    mask: Array  # False for the examples that pad a batch.
    axis_name: str | None = None

    def draw(self, purpose: int) -> Array:
        """Each example's key for one use."""
        return jax.vmap(jax.random.fold_in, (0, None))(self.keys, purpose)


def dropout(x: Array, rate: float, training: Training | None, layer: int) -> Array:
    """Dropout on `(batch, ...)`, drawn from each example's own key."""
    if training is None or rate == 0:
        return x
    keep = jax.vmap(lambda key: jax.random.bernoulli(key, 1 - rate, x.shape[1:]))(training.draw(layer))
    return jnp.where(keep, x / (1 - rate), 0)


class BatchNorm(nn.Module):
    """`nn.BatchNorm` for `(height, width, maps, batch)`, over the real examples on all devices.

    The running statistics start as a plain mean, so that a short training does not keep their initial values.
    """

    momentum: float = 0.9
    epsilon: float = 1e-5

    @nn.compact
    def __call__(self, x: Array, training: Training | None) -> Array:
        height, width, maps, _ = x.shape
        scale = self.param("scale", nn.initializers.ones, (maps,))
        bias = self.param("bias", nn.initializers.zeros, (maps,))
        running_mean = self.variable("batch_stats", "mean", jnp.zeros, maps)
        running_var = self.variable("batch_stats", "var", jnp.ones, maps)
        updates = self.variable("batch_stats", "updates", jnp.zeros, ())
        mean, var = running_mean.value, running_var.value
        if training is not None:
            mask = training.mask.astype(x.dtype)
            sums = (
                (x.sum((0, 1)) * mask).sum(1),
                ((x * x).sum((0, 1)) * mask).sum(1),
                mask.sum() * height * width,
            )
            total, squares, count = lax.psum(sums, training.axis_name) if training.axis_name else sums
            mean = total / count
            var = jnp.maximum(squares / count - mean**2, 0)
            updates.value += 1
            share = jnp.maximum(1 - self.momentum, 1 / updates.value)
            running_mean.value += share * (mean - running_mean.value)
            running_var.value += share * (var - running_var.value)
        gain = scale * lax.rsqrt(var + self.epsilon)
        return x * gain[:, None] + (bias - mean * gain)[:, None]
