"""Arithmetic that every array function shares: in full precision, and safe on silence."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

Size = Any  # An int, or one of JAX's symbolic sizes, which have no public type.

SAMPLE_RATE = 16_000
GROUP_WEIGHTS, MAX_GROUPS = 2**13, 4  # A smaller product costs more to start than it saves.


def is_open(size: Size) -> bool:
    """Whether a size is symbolic, as a clip's length is while a model is exported. It can then decide nothing."""
    return not isinstance(size, int | np.integer)


def matmul(a: ArrayLike, b: ArrayLike) -> Array:
    """A matrix product in full float32, which GPUs and TPUs give only when asked."""
    return jnp.matmul(a, b, precision=jax.lax.Precision.HIGHEST)


def weigh(image: Array, weights: np.ndarray) -> Array:
    """`image @ weights`, where each column has weight on a narrow band of rows. The zeros are mostly skipped."""
    groups = np.array_split(weights.astype(image.dtype), np.clip(weights.size // GROUP_WEIGHTS, 1, MAX_GROUPS), axis=1)
    parts = []
    for group in groups:
        used = np.abs(group).sum(axis=1) > 0
        rows = slice(used.argmax(), len(used) - used[::-1].argmax())
        parts.append(matmul(image[..., rows], group[rows]))
    return jnp.concatenate(parts, axis=-1)


def divide(numerator: ArrayLike, denominator: ArrayLike) -> Array:
    """The quotient, or zero where the denominator is not positive. Its gradient is finite there too."""
    positive = jnp.greater(denominator, 0)
    return jnp.where(positive, _quotient(numerator, jnp.where(positive, denominator, 1)), 0)


@jax.custom_jvp
def _quotient(numerator: ArrayLike, denominator: ArrayLike) -> Array:
    return jnp.divide(numerator, denominator)


@_quotient.defjvp
def _quotient_jvp(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    # JAX's own rule squares the denominator, which underflows for the energy of a quiet clip.
    quotient = _quotient(*primals)
    return quotient, (tangents[0] - quotient * tangents[1]) / primals[1]


@jax.custom_jvp
def root(power: Array) -> Array:
    """The square root, with a gradient of zero at zero."""
    return jnp.sqrt(power)


@root.defjvp
def _root_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    value = root(*primals)
    return value, tangents[0] * divide(0.5, value)
