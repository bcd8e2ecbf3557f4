"""`nn.Dense`, with a kernel gradient that is fast on a CPU.

That gradient is `x.T @ g`. XLA folds the transpose into the product, and then takes a CPU routine less than
half as fast as its usual one. Writing the narrower operand out transposed first is cheaper.
"""

from typing import Any

import flax.linen as nn
import jax
from jax import Array, lax


def dense(features: int, **options: Any) -> nn.Dense:
    return nn.Dense(features, dot_general=_dot_general, **options)


def _dot_general(x: Array, kernel: Array, *args: Any, **kwargs: Any) -> Array:
    return lax.platform_dependent(
        x, kernel, cpu=_product, default=lambda *pair: lax.dot_general(*pair, *args, **kwargs)
    )


@jax.custom_vjp
def _product(x: Array, kernel: Array) -> Array:
    return x @ kernel


def _gradients(operands: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    x, kernel = operands
    rows, g = x.reshape(-1, x.shape[-1]), gradient.reshape(-1, gradient.shape[-1])
    if len(g) > rows.shape[1] > g.shape[1]:
        return gradient @ kernel.T, lax.optimization_barrier(lax.optimization_barrier(g.T) @ rows).T
    return gradient @ kernel.T, lax.optimization_barrier(rows.T) @ g


_product.defvjp(lambda x, kernel: (x @ kernel, (x, kernel)), _gradients)
