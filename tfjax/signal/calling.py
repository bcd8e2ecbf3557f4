"""The calling convention of the array functions: what is static, what can be learnt, and what is checked."""

import functools
import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike
from jaxtyping import Float

from tfjax.configs import Range
from tfjax.errors import InputError
from tfjax.signal.arrays import Size
from tfjax.signal.sharding import batch_sharding, on_each_shard

R = TypeVar("R")

# Options that are traced, and so have gradients. Their range is checked where their value is known.
ContinuousPositive = Annotated[ArrayLike, Range(0, open=True)]
ContinuousNonNegative = Annotated[ArrayLike, Range(0)]
ContinuousShare = Annotated[ArrayLike, Range(0, 1)]


def array_function(function: Callable[..., R]) -> Callable[..., R]:
    """Jits a function that treats each clip of a batch alone, and checks its arguments, as their annotations ask.

    The first argument is the batch. Others whose shape starts with `*batch` are split with it where it is sharded.
    Keyword-only options are static, except `lengths` and the continuous ones. NumPy arrays and lists are taken too,
    and half precision is widened to float32.
    """
    signature = inspect.signature(function)
    annotations = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    positional = [name for name, p in signature.parameters.items() if p.kind is not p.KEYWORD_ONLY]
    ranges = {name: allowed for name, kind in annotations.items() if (allowed := _continuous_range(kind))}
    static = annotations.keys() - {*positional, *ranges, "lengths"}
    axes = {name: own for name, kind in annotations.items() if (own := _own_axes(kind)) is not None}
    subject = positional[0]
    is_floating = annotations[subject].dtype is Float

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        if len(args) > len(positional) or bool(args) == (subject in kwargs):
            signature.bind(*args, **kwargs)  # Raises Python's own error.
        kwargs.update(zip(positional, args, strict=False))
        options = {name: _checked_static(name, kwargs.pop(name)) for name in static & kwargs.keys()}
        arrays = {name: jnp.asarray(a) if isinstance(a, list | tuple) else a for name, a in kwargs.items()}
        first = arrays[subject] = _checked_subject(subject, arrays[subject], axes[subject], is_floating)
        if arrays.get("lengths") is not None:
            arrays["lengths"] = checked_lengths(kwargs["lengths"], first.shape, len(axes[subject]))
        for name in ranges.keys() & arrays.keys():
            _require_within(name, arrays[name], ranges[name])
        return jitted(arrays, tuple(sorted(options.items())), batch_sharding(first, len(axes[subject])))

    def traced(arrays: dict[str, Any], options: tuple, sharding: Any) -> R:
        own = {name: len(names) for name, names in axes.items()}
        return on_each_shard(functools.partial(function, **dict(options)), arrays, own, sharding)

    traced.__name__ = function.__name__
    jitted = jax.jit(traced, static_argnums=(1, 2))
    return checked


def require_floating(name: str, array: Any) -> None:
    """Refuses integer samples, whose full scale is not ±1, and complex ones."""
    dtype = array.dtype if hasattr(array, "dtype") else jnp.result_type(array)
    if dtype != np.float32 and not jnp.issubdtype(dtype, jnp.floating):
        raise InputError(
            f"{name} has dtype {dtype}; scale it to real floating point with full scale ±1 (for int16, divide by 32768)"
        )


def checked_lengths(lengths: Any, shape: tuple[Size, ...], axes: int) -> Array | np.ndarray:
    """One whole number for each clip, of at most the size of the first of the clips' own `axes`."""
    batch, size = shape[:-axes], shape[-axes]
    if not isinstance(lengths, Array):  # Reading a device array would make the caller wait for it.
        lengths = np.asarray(lengths)
        if np.any((lengths < 0) | (lengths > size)):
            raise InputError(f"lengths run from {lengths.min()} to {lengths.max()}; allowed are 0 to {size}")
    if lengths.shape != batch or lengths.dtype.kind not in "iu":
        raise InputError(f"lengths is {lengths.dtype} of shape {lengths.shape}; it must be integers of shape {batch}")
    return lengths if lengths.dtype == np.int32 else lengths.astype(np.int32)


def per_band(bands: int, /, **options: ArrayLike) -> list[Array]:
    """Continuous options as arrays. Each must be one number, or one for each band."""
    for name, value in options.items():
        if np.shape(value) not in ((), (1,), (bands,)):
            raise InputError(
                f"{name} has shape {np.shape(value)}; it must be a number, or one for each of {bands} bins"
            )
    return [jnp.asarray(value) for value in options.values()]


def _continuous_range(annotation: Any) -> Range | None:
    kinds = (ContinuousPositive, ContinuousNonNegative, ContinuousShare)
    return next((typing.get_args(kind)[1] for kind in kinds if annotation in (kind, kind | None)), None)


def _own_axes(annotation: Any) -> list[str] | None:
    """The names that follow `*batch` in an annotation's shape."""
    for kind in (annotation, *typing.get_args(annotation)):
        if getattr(kind, "dim_str", "").startswith("*"):
            return list(kind.dim_str.split()[1:])
    return None


def _checked_subject(name: str, array: Any, axes: list[str], is_floating: bool) -> Any:
    if is_floating:
        require_floating(name, array)
    if np.ndim(array) < len(axes):
        raise InputError(f"{name} has shape {np.shape(array)}; it must be (..., {', '.join(axes)})")
    return array.astype(jnp.float32) if is_floating and array.dtype.itemsize < 4 else array


def _checked_static(name: str, value: Any) -> Any:
    if not hasattr(value, "shape"):
        return value
    if value.shape or isinstance(value, jax.core.Tracer):
        raise InputError(
            f"{name} is static, since it sets a shape or a filter's design: give one plain value, which cannot be "
            f"traced or learnt. Under jit, name it in static_argnames"
        )
    return value.item()


def _require_within(name: str, value: Any, allowed: Range) -> None:
    if value is not None and not isinstance(value, jax.core.Tracer):
        values = np.asarray(value)
        if values.dtype.kind not in "fiuV" or not all(np.isfinite(v) and v in allowed for v in values.flat):
            raise InputError(f"{name}={value} must be a finite number {allowed}")
