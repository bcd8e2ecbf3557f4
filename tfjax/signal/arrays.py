"""What every array function shares: its calling convention, and arithmetic that is safe on silence."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from tfjax.errors import InputError

R = TypeVar("R")
Size = Any  # An int, or one of JAX's symbolic sizes, which have no public type.

SAMPLE_RATE = 16_000


def array_function(function: Callable[..., R]) -> Callable[..., R]:
    """Jits a function of audio or of an image, and checks that first argument.

    Keyword-only options are static, except `lengths`. NumPy arrays and lists are taken too, and half precision is
    widened to float32.
    """
    parameters = inspect.signature(function).parameters
    subject = next(iter(parameters))
    options = [name for name, p in parameters.items() if p.kind is p.KEYWORD_ONLY and name != "lengths"]
    jitted = jax.jit(function, static_argnames=options)
    least_axes = 2 if subject == "image" else 1

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        if not args and subject in kwargs:
            args = (kwargs.pop(subject),)
        first, *rest = (jnp.asarray(a) if isinstance(a, list | tuple) else a for a in args)
        require_floating(subject, first)
        if np.ndim(first) < least_axes:
            axes = "(..., frames, bins)" if subject == "image" else "(..., samples)"
            raise InputError(f"{subject} has shape {np.shape(first)}; it must be {axes}")
        if kwargs.get("lengths") is not None:
            kwargs["lengths"] = checked_lengths(kwargs["lengths"], first.shape, least_axes)
        return jitted(first.astype(jnp.float32) if first.dtype.itemsize < 4 else first, *rest, **kwargs)

    return checked


def require_floating(name: str, array: Any) -> None:
    """Refuses integer samples, whose full scale is not ±1, and complex ones."""
    dtype = array.dtype if hasattr(array, "dtype") else jnp.result_type(array)
    if dtype != np.float32 and not jnp.issubdtype(dtype, jnp.floating):
        raise InputError(
            f"{name} has dtype {dtype}; scale it to real floating point with full scale ±1 (for int16, divide by 32768)"
        )


def checked_lengths(lengths: Any, shape: tuple[Size, ...], axes: int) -> Array | np.ndarray:
    batch, size = shape[:-axes], shape[-axes]
    if not isinstance(lengths, Array):  # Reading a device array would make the caller wait for it.
        lengths = np.asarray(lengths)
        if np.any((lengths < 0) | (lengths > size)):
            raise InputError(f"lengths run from {lengths.min()} to {lengths.max()}; allowed are 0 to {size}")
    if lengths.shape != batch or not jnp.issubdtype(lengths.dtype, jnp.integer):
        raise InputError(f"lengths is {lengths.dtype} of shape {lengths.shape}; it must be integers of shape {batch}")
    return lengths.astype(np.int32)


def is_open(size: Size) -> bool:
    """Whether a size is symbolic, as a clip's length is while a model is exported. It can then decide nothing."""
    return not isinstance(size, int | np.integer)


def matmul(a: ArrayLike, b: ArrayLike) -> Array:
    """A matrix product in full float32, which GPUs and TPUs give only when asked."""
    return jnp.matmul(a, b, precision=jax.lax.Precision.HIGHEST)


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
