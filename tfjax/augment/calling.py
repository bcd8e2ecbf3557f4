"""The calling convention of the random functions: a key comes first, and each clip gets draws of its own."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import jax
import jax.numpy as jnp
import jaxtyping
import numpy as np
from jax import Array, lax

from tfjax.augment.draws import Draws
from tfjax.configs import Range
from tfjax.errors import InputError, require_count
from tfjax.signal.calling import array_function

Keys = jaxtyping.Key[Array, "*batch"]

# A `(low, high)` to draw from, or one number. It is traced. Its range is checked where its value is known.
Drawn = Annotated[Any, Range()]
DrawnPositive = Annotated[Any, Range(0, open=True)]
DrawnNonNegative = Annotated[Any, Range(0)]
DrawnShare = Annotated[Any, Range(0, 1)]
DRAWN = (Drawn, DrawnPositive, DrawnNonNegative, DrawnShare)


def for_each_clip(function: Callable[..., Array]) -> Callable[..., Array]:
    """Makes an `array_function` of a function that is written for one clip.

    Its arguments are a key, then `audio`, an `image` or the `shape` to fill, and then keywords.
    """
    signature = inspect.signature(function)
    key, subject, *options = signature.parameters.values()
    spans = [p.replace(kind=key.kind) for p in options if p.annotation in DRAWN]
    is_shape = subject.name == "shape"

    def batched(**arguments: Any) -> Array:
        clips = {name: arguments.pop(name) for name in arguments.keys() & {"key", "audio", "image", "lengths"}}
        if not is_shape:
            clips["key"] = _on_mesh_of(clips[subject.name], clips["key"])
        mapped: Callable[..., Array] = functools.partial(function, **arguments)
        for _ in clips["key"].shape:
            mapped = jax.vmap(mapped)
        return mapped(**clips)

    # `array_function` takes its sharding from the first argument, and traces those that are not keyword-only.
    leading = [key, *spans, subject.replace(kind=subject.KEYWORD_ONLY)] if is_shape else [subject, key, *spans]
    batched.__signature__ = inspect.Signature(leading + [p for p in options if p.annotation not in DRAWN])  # type: ignore[attr-defined]
    batched.__name__ = function.__name__
    run = array_function(batched)

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Array:
        arguments = signature.bind(*args, **kwargs).arguments
        for span in spans:
            arguments[span.name] = _span(span.name, arguments.get(span.name, span.default), span.annotation)
        if is_shape:
            *batch, samples = _shape(arguments["shape"])
            return run(**arguments | {"key": _keys(arguments["key"], tuple(batch)), "shape": (samples,)})
        clips = arguments[subject.name]
        batch_shape = np.shape(clips)[: -2 if subject.name == "image" else -1]
        return run(**arguments | {"key": _keys(arguments["key"], batch_shape, _split_over(clips))})

    return checked


def sometimes(draw: Draws, share: Any, varied: Array, plain: Array) -> Array:
    """`varied` in this share of all draws, and otherwise `plain`."""
    if np.ndim(share):
        raise InputError(f"share has shape {np.shape(share)}; it must be one number")
    return jnp.where(draw.chance(share), varied, plain).astype(plain.dtype)


def _keys(key: Any, batch: tuple[int, ...], mesh_axes: tuple[str, ...] = ()) -> Array:
    """A key for each clip. Under `shard_map`, a shard takes its own part of the keys of the whole batch."""
    if getattr(key, "dtype", None) == np.uint32 and np.ndim(key):
        key = jax.random.wrap_key_data(key)
    if not (isinstance(key, Array) and jnp.issubdtype(key.dtype, jax.dtypes.prng_key)):
        raise InputError(f"key is a {type(key).__name__}; the first argument must be a key, such as jax.random.key(0)")
    if key.shape not in ((), batch):
        raise InputError(f"key has shape {key.shape}; give one key, or one for each clip, in the shape {batch}")
    if key.shape or not batch:
        return key
    if mesh_axes:
        return jax.random.split(key, (lax.axis_size(mesh_axes), *batch))[lax.axis_index(mesh_axes)]
    return jax.random.split(key, batch)


def _split_over(array: Any) -> tuple[str, ...]:
    """The axes of an enclosing `shard_map` along which the array differs."""
    if not isinstance(array, jax.core.Tracer):
        return ()
    varying = jax.typeof(array).manual_axis_type.varying
    return tuple(axis for axis in jax.sharding.get_abstract_mesh().manual_axes if axis in varying)


def _on_mesh_of(clips: Array, keys: Array) -> Array:
    """The keys plus an empty sum of their clips. What is made of keys alone is then known to be split as those are."""
    if not jax.typeof(clips).sharding.mesh.auto_axes:
        return keys
    nothing = clips[..., :0].sum(range(keys.ndim, clips.ndim)).astype(jnp.uint32)
    return jax.random.wrap_key_data(jax.random.key_data(keys) + nothing[..., None], impl=jax.random.key_impl(keys))


def _shape(shape: Any) -> list[int]:
    sizes = list(shape) if isinstance(shape, tuple | list) and shape else [shape]
    for size in sizes:
        require_count(0, shape=size)
    return [int(size) for size in sizes]


def _span(name: str, value: Any, annotation: Any) -> Array | np.ndarray:
    is_traced = any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value))
    xp, [allowed] = jnp if is_traced else np, annotation.__metadata__
    ends = xp.asarray(value)
    if ends.shape not in ((), (2,)) or ends.dtype.kind not in "fiuV":
        raise InputError(f"{name}={value!r} must be one number, or the (low, high) to draw from")
    ends = xp.broadcast_to(ends.astype(np.float32), (2,))
    if not (is_traced or (ends[0] <= ends[1] and all(np.isfinite(end) and end in allowed for end in ends))):
        raise InputError(f"{name}={value!r} must run from low to high, in finite numbers {allowed}".strip())
    return ends
