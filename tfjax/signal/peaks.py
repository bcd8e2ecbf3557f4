"""Searches along the last axis, in a form that XLA vectorises on a CPU, as it does not `argmax`."""

import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float, Int


def first_true(flags: Bool[Array, "*batch places"]) -> Int[Array, "*batch"]:
    """The first place that is set, or the last place where none is."""
    places = jnp.arange(flags.shape[-1], dtype=jnp.float32)
    return jnp.where(flags, places, flags.shape[-1] - 1).min(-1).astype(jnp.int32)


def first_peak(values: Float[Array, "*batch places"], share: float = 1 - 1e-6) -> Int[Array, "*batch"]:
    """The first place that reaches this share of the maximum, which must not be negative."""
    return first_true(values >= share * values.max(-1, keepdims=True))
