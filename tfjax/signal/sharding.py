"""Keeps a batch that is sharded over a mesh where it is."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import AbstractMesh, AxisType, NamedSharding, PartitionSpec

R = TypeVar("R")


def batch_sharding(array: Any, own_axes: int) -> NamedSharding | None:
    """The sharding of the axes ahead of a clip's `own_axes`, or None where none is known.

    Under `jit`, only explicit axes are known. Automatic ones are left to the compiler.
    """
    sharding = jax.typeof(array).sharding if isinstance(array, jax.core.Tracer) else getattr(array, "sharding", None)
    if not isinstance(sharding, NamedSharding) or not any(sharding.spec):
        return None
    spec = (*sharding.spec, *[None] * array.ndim)[: array.ndim - own_axes]
    return NamedSharding(sharding.mesh, PartitionSpec(*spec))


def on_each_shard(
    function: Callable[..., R], arrays: dict[str, Any], own_axes: Mapping[str, int], sharding: NamedSharding | None
) -> R:
    """`function(**arrays)`, with each device taking its own clips.

    `own_axes` counts the axes of one clip, for the arrays whose other axes broadcast against the batch. Each device
    gets the whole of the other arrays.
    """
    if sharding is None:
        return function(**arrays)

    def spec_of(name: str, array: Any) -> PartitionSpec:
        if name not in own_axes or array is None:
            return PartitionSpec()
        batch = np.shape(array)[: np.ndim(array) - own_axes[name]]
        axes = tuple(sharding.spec)[len(sharding.spec) - len(batch) :]
        return PartitionSpec(*(axis if size > 1 else None for size, axis in zip(batch, axes, strict=False)))

    mesh = sharding.mesh
    specs = {name: spec_of(name, array) for name, array in arrays.items()}
    if AxisType.Explicit in mesh.axis_types:
        arrays = {name: jax.reshard(array, NamedSharding(mesh, specs[name])) for name, array in arrays.items()}
    free = frozenset(mesh.axis_names) - frozenset(mesh.manual_axes)
    mapped = jax.shard_map(
        lambda a: function(**a), mesh=mesh, in_specs=(specs,), out_specs=sharding.spec, axis_names=free
    )
    return mapped(arrays)


def possible_shards() -> int:
    """The most devices that the compiler may split a batch over. Under `shard_map` or `pmap`, it is split already."""
    mesh = jax.sharding.get_abstract_mesh()
    return jax.device_count() if mesh.empty else _automatic_size(mesh)


def automatic_shards(array: Any) -> int:
    """The size of the automatic axes of the mesh that an array is known to lie on."""
    return _automatic_size(jax.typeof(array).sharding.mesh)


def _automatic_size(mesh: AbstractMesh) -> int:
    return math.prod(mesh.shape[name] for name in mesh.auto_axes)


def map_over_groups(function: Callable[..., R], *batches: Any) -> R:
    """Maps a function that mixes a batch's rows over groups of them, so that the compiler can give each to a device."""
    groups = math.gcd(len(batches[0]), automatic_shards(batches[0]))
    results = jax.vmap(function)(*(batch.reshape(groups, -1, *batch.shape[1:]) for batch in batches))
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), results)
